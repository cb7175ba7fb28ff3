// What the tests of the foreign linker call.
#include <pthread.h>

#include <cerrno>
#include <cstdarg>
#include <cstdint>

#define EXPORTED extern "C" __attribute__((visibility("default")))

struct Mixed {
  double weight;
  int32_t count;
};

struct Floats {
  float x, y, z;
};

struct Large {
  int64_t words[5];
};

// More of each kind than there are registers for.
using Crowd = double(int8_t, double, int16_t, float, int32_t, double, int64_t, double, uint16_t, double, bool, double,
                     int32_t, double, int8_t, double, int64_t, float, double);

EXPORTED double weigh(int8_t a, double b, int16_t c, float d, int32_t e, double f, int64_t g, double h, uint16_t i,
                      double j, bool k, double l, int32_t m, double n, int8_t o, double p, int64_t q, float r,
                      double s) {
  const double all[] = {double(a), b, double(c), d, double(e), f, double(g), h, double(i), j,
                        double(k), l, double(m), n, double(o), p, double(q), r, s};
  double sum = 0;
  for (double each : all) sum = 3 * sum + each;
  return sum;
}

EXPORTED double call_crowd(Crowd* target) {
  return target(-1, 2, -3, 4, -5, 6, -7, 8, 65535, 10, true, 12, -13, 14, -15, 16, -17, 18, 19);
}

// Declared to Java with narrower results, which must ignore the other bits.
EXPORTED int64_t identity(int64_t value) { return value; }

EXPORTED Mixed scale_mixed(Mixed value, int32_t factor) { return {value.weight * factor, value.count * factor}; }
EXPORTED Floats rotate_floats(Floats value) { return {value.y, value.z, value.x}; }
EXPORTED Large reverse_large(Large value) {
  return {{value.words[4], value.words[3], value.words[2], value.words[1], value.words[0]}};
}

EXPORTED double add_pairs(int32_t count, ...) {
  va_list arguments;
  va_start(arguments, count);
  double sum = 0;
  for (int32_t i = 0; i < count; ++i) {
    sum += va_arg(arguments, int32_t);
    sum += va_arg(arguments, double);
  }
  va_end(arguments);
  return sum;
}

EXPORTED int32_t fail_with(int32_t number) {
  errno = number;
  return -1;
}

EXPORTED void double_each(int32_t* numbers, int32_t count) {
  for (int32_t i = 0; i < count; ++i) numbers[i] *= 2;
}

EXPORTED double call_mixed(Mixed (*target)(Mixed, Floats)) {
  Mixed result = target({1.5, 2}, {3, 4, 5});
  return result.weight * 1000 + result.count;
}

EXPORTED void call_on_new_thread(void* (*target)(void*)) {
  pthread_t thread{};
  pthread_create(&thread, nullptr, target, nullptr);
  pthread_join(thread, nullptr);
}
