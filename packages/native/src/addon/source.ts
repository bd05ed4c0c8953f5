import { FEATURES_C } from "./features.ts";
import { THREADS_C } from "./threads.ts";

/** Node-API's functions never change, so these few declarations stand in for its headers. */
const DECLARATIONS = `
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

typedef struct Env *Env;
typedef struct Value *Value;
typedef struct Info *Info;
int napi_get_cb_info(Env, Info, size_t *, Value *, Value *, void **);
int napi_get_typedarray_info(Env, Value, int *, size_t *, void **, Value *, size_t *);
int napi_get_value_external(Env, Value, void **);
int napi_get_value_string_utf8(Env, Value, char *, size_t, size_t *);
int napi_get_value_uint32(Env, Value, uint32_t *);
int napi_create_external(Env, void *, void (*)(Env, void *, void *), void *, Value *);
int napi_create_function(Env, const char *, size_t, Value (*)(Env, Info), void *, Value *);
int napi_create_string_utf8(Env, const char *, size_t, Value *);
int napi_create_uint32(Env, uint32_t, Value *);
int napi_set_named_property(Env, Value, const char *, Value);
int napi_throw_error(Env, const char *, const char *);
`;

const FUNCTIONS = `
#define ARGUMENTS(count) Value args[count]; napi_get_cb_info(env, info, &(size_t){count}, args, NULL, NULL)

/* What JavaScript holds. It is ended by end(), or else when it is collected. */
typedef struct { void *held; void (*end)(void *); } Handle;
typedef struct { void *file; Kernel kernels[]; } Library;

static void end_handle(Handle *handle) {
  if (handle->held) handle->end(handle->held);
  handle->held = NULL;
}

static void collect(Env env, void *handle, void *hint) {
  end_handle(handle);
  free(handle);
}

static Value fail(Env env, const char *message) {
  napi_throw_error(env, NULL, message ? message : "out of memory");
  return NULL;
}

static Value wrap(Env env, void *held, void (*end)(void *)) {
  Handle *handle = held ? malloc(sizeof(Handle)) : NULL;
  if (!handle) return fail(env, NULL);
  *handle = (Handle){held, end};
  Value result = NULL;
  napi_create_external(env, handle, collect, NULL, &result);
  return result;
}

static Handle *handle_of(Env env, Value value) {
  void *handle = NULL;
  napi_get_value_external(env, value, &handle);
  return handle;
}

static uint32_t number_of(Env env, Value value) {
  uint32_t number = 0;
  napi_get_value_uint32(env, value, &number);
  return number;
}

static void *data_of(Env env, Value array, size_t *length) {
  void *data = NULL;
  napi_get_typedarray_info(env, array, NULL, length, &data, NULL, NULL);
  return data;
}

static void close_library(void *library) {
  dlclose(((Library *)library)->file);
  free(library);
}

static Value js_features(Env env, Info info) {
  char names[256] = "";
  Value result = NULL;
  list_features(names);
  napi_create_string_utf8(env, names, strlen(names), &result);
  return result;
}

static Value js_open(Env env, Info info) {
  ARGUMENTS(2);
  char text[4096];
  uint32_t count = number_of(env, args[1]);
  napi_get_value_string_utf8(env, args[0], text, sizeof text, NULL);
  void *file = dlopen(text, RTLD_NOW | RTLD_LOCAL);
  if (!file) return fail(env, dlerror());
  Library *library = malloc(sizeof(Library) + count * sizeof(Kernel));
  if (!library) return dlclose(file), fail(env, NULL);
  library->file = file;
  for (uint32_t i = 0; i < count; i++) {
    snprintf(text, sizeof text, "kernlet_%u", i);
    if (!(library->kernels[i] = (Kernel)dlsym(file, text))) return close_library(library), fail(env, "a kernel is missing");
  }
  return wrap(env, library, close_library);
}

static Value js_startThreads(Env env, Info info) {
  ARGUMENTS(1);
  return wrap(env, start_pool(number_of(env, args[0])), stop_pool);
}

static Value js_countThreads(Env env, Info info) {
  ARGUMENTS(1);
  Value result = NULL;
  napi_create_uint32(env, ((Pool *)handle_of(env, args[0])->held)->threads, &result);
  return result;
}

static Value js_end(Env env, Info info) {
  ARGUMENTS(1);
  end_handle(handle_of(env, args[0]));
  return NULL;
}

static Value js_preferLargePages(Env env, Info info) {
#if defined(MADV_HUGEPAGE)
  ARGUMENTS(1);
  size_t length = 0;
  void *memory = data_of(env, args[0], &length);
  madvise(memory, length, MADV_HUGEPAGE);
#endif
  return NULL;
}

static Value js_run(Env env, Info info) {
  ARGUMENTS(5);
  const Library *library = handle_of(env, args[0])->held;
  Pool *pool = handle_of(env, args[1])->held;
  char *memory = data_of(env, args[2], NULL);
  const Call *calls = data_of(env, args[3], NULL);
  if (!library) return fail(env, "the kernels have been released");
  for (const Call *call = calls, *end = calls + number_of(env, args[4]); call < end; call++) {
    Kernel kernel = library->kernels[call->kernel];
    if (call->chunks > 0 && pool) share(pool, kernel, memory, *call);
    else kernel(memory, (const uint32_t *)(memory + call->table), memory + call->scratch, 0, call->tasks);
  }
  return NULL;
}

#define EXPORT(name) \\
  napi_create_function(env, #name, strlen(#name), js_##name, NULL, &function); \\
  napi_set_named_property(env, exports, #name, function)

__attribute__((visibility("default"))) Value napi_register_module_v1(Env env, Value exports) {
  Value function = NULL;
  EXPORT(features);
  EXPORT(open);
  EXPORT(startThreads);
  EXPORT(countThreads);
  EXPORT(end);
  EXPORT(preferLargePages);
  EXPORT(run);
  return exports;
}
`;

/** The C of the one Node addon, which loads and calls every model's kernels. */
export const ADDON_C: string = [DECLARATIONS, FEATURES_C, THREADS_C, FUNCTIONS].join("");
