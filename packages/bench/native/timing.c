/* Times a compiled model that has been built with -DINPUTS="X(0) X(1)...": ./timing INPUT...
   It answers standard input as tflite.py does. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "model.h"

static _Alignas(MODEL_ARENA_ALIGNMENT) unsigned char arena[MODEL_ARENA_BYTES];
#define X(i) static unsigned char input##i[MODEL_INPUT##i##_BYTES];
INPUTS
#undef X

static int read_file(const char *path, void *data, size_t bytes) {
  FILE *file = fopen(path, "rb");
  return file && fread(data, 1, bytes, file) == bytes;
}

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(int argc, char **argv) {
#define X(i) if (argc <= i + 1 || !read_file(argv[i + 1], input##i, sizeof input##i)) return 2;
  INPUTS
#undef X
  if (model_reset(arena) != 0) return 1;
  for (double duration; scanf("%lf", &duration) == 1;) {
    double fastest = INFINITY, deadline = milliseconds() + duration, end;
    do {
#define X(i) memcpy(model_input##i(arena), input##i, sizeof input##i);
      INPUTS
      double start = milliseconds();
      if (model_run(arena) != 0) return 1;
      end = milliseconds();
      fastest = fmin(fastest, end - start);
    } while (end < deadline);
    printf("%f\n", fastest);
    fflush(stdout);
  }
}
