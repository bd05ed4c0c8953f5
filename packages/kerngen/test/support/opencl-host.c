/* Usage: host SOURCE KERNEL TASKS MEMBERS DATA SIZE...
   Runs a kernel on buffers of those sizes, read in turn from DATA, and writes them all to stdout.
   MEMBERS is the size of a workgroup, or 0 for plain tasks. Without arguments it only looks for a device. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static char source[1 << 20], build_log[1 << 16];
static cl_int status;

static void check(int failed, const char *step) {
  if (!failed) return;
  fprintf(stderr, "cannot %s (status %d)\n%s", step, status, build_log);
  exit(1);
}

int main(int argc, char **argv) {
  cl_platform_id platform;
  cl_device_id device;
  check(status = clGetPlatformIDs(1, &platform, NULL), "find a platform");
  check(status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
  if (argc < 6) return 0;

  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  check(status, "create a queue");
  check(!fread(source, 1, sizeof source - 1, fopen(argv[1], "rb")), "read the source");
  cl_program program = clCreateProgramWithSource(context, 1, (const char *[]){source}, NULL, &status);
  status = clBuildProgram(program, 1, &device, "-cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt", NULL, NULL);
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof build_log, build_log, NULL);
  check(status, "build the program");
  cl_kernel kernel = clCreateKernel(program, argv[2], &status);
  check(status, "find the kernel");

  int count = argc - 6;
  cl_mem buffers[count];
  FILE *data = fopen(argv[5], "rb");
  for (int i = 0; i < count; i++) {
    size_t size = atoi(argv[6 + i]);
    void *bytes = malloc(size);
    check(fread(bytes, 1, size, data) != size, "read a buffer");
    buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, bytes, &status);
    check(status = clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]), "set an argument");
    free(bytes);
  }
  /* Too many tasks, which the kernel has to ignore. Workgroups are spread over x and y. */
  size_t tasks = atoi(argv[3]), members = atoi(argv[4]);
  size_t items[] = {members ? 2 * members : tasks + 1, tasks / 2 + 1}, group[] = {members ? members : 1, 1};
  check(status = clEnqueueNDRangeKernel(queue, kernel, members ? 2 : 1, NULL, items, group, 0, NULL, NULL), "run the kernel");
  for (int i = 0; i < count; i++) {
    size_t size = atoi(argv[6 + i]);
    void *bytes = malloc(size);
    check(status = clEnqueueReadBuffer(queue, buffers[i], CL_TRUE, 0, size, bytes, 0, NULL, NULL), "read back");
    fwrite(bytes, 1, size, stdout);
    free(bytes);
  }
  return 0;
}
