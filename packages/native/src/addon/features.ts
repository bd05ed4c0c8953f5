/** C for `list_features`, which writes the names of the CPU's features that the system lets a program use. */
export const FEATURES_C = `
#if defined(__x86_64__)
#include <cpuid.h>
static void list_features(char *names) {
  unsigned a, b, c, d, basic, leaf7_b = 0, leaf7_c = 0, leaf7_1 = 0, saved = 0;
  __cpuid(1, a, b, basic, d);
  if (__get_cpuid_count(7, 0, &a, &leaf7_b, &leaf7_c, &d) && a >= 1) __cpuid_count(7, 1, leaf7_1, b, c, d);
  if (basic >> 27 & 1) __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  if (basic >> 20 & 1) strcat(names, " sse4.2");
  if ((saved & 0x6) != 0x6) return;
  if (basic >> 12 & 1) strcat(names, " fma");
  if (leaf7_b >> 5 & 1) strcat(names, " avx2");
  if (leaf7_b >> 8 & 1) strcat(names, " bmi2");
  if (leaf7_1 >> 4 & 1) strcat(names, " avxvnni");
  if ((saved & 0xe0) != 0xe0) return;
  if (leaf7_b >> 16 & 1) strcat(names, " avx512f");
  if (leaf7_b >> 17 & 1) strcat(names, " avx512dq");
  if (leaf7_b >> 30 & 1) strcat(names, " avx512bw");
  if (leaf7_b >> 31 & 1) strcat(names, " avx512vl");
  if (leaf7_c >> 11 & 1) strcat(names, " avx512vnni");
}
#elif defined(__APPLE__)
static void list_features(char *names) { strcat(names, " dotprod"); }
#else
#include <sys/auxv.h>
static void list_features(char *names) {
  if (getauxval(AT_HWCAP) >> 20 & 1) strcat(names, " dotprod");
}
#endif
`;
