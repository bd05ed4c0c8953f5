/* Times a compiled model of one input: ./timing INPUT. It answers standard input as tflite.py does. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "model.h"

static _Alignas(MODEL_ARENA_ALIGNMENT) unsigned char arena[MODEL_ARENA_BYTES];
static unsigned char input[MODEL_INPUT0_BYTES];

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(int argc, char **argv) {
  FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!file || fread(input, 1, sizeof input, file) != sizeof input || model_reset(arena) != 0) {
    fputs("expected one input file\n", stderr);
    return 1;
  }
  for (double duration; scanf("%lf", &duration) == 1;) {
    double fastest = INFINITY, deadline = milliseconds() + duration, end;
    do {
      memcpy(model_input0(arena), input, sizeof input);
      double start = milliseconds();
      if (model_run(arena) != 0) return 1;
      end = milliseconds();
      fastest = fmin(fastest, end - start);
    } while (end < deadline);
    printf("%f\n", fastest);
    fflush(stdout);
  }
}
