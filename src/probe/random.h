#pragma once

#include <stdint.h>

// SplitMix64: any seed will do.
static inline uint64_t random_next(uint64_t *state) {
    uint64_t value = *state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

// An exponentially distributed number with mean 1. The probe may not use libm, so the logarithm is a
// series on the mantissa, good to six places.
static inline double random_exponential(uint64_t *state) {
    uint64_t uniform = random_next(state) | 1;
    int halvings = __builtin_clzll(uniform);
    double mantissa = (double)(int64_t)(uniform << halvings >> 11) * 0x1p-53;
    double ratio = (1 - mantissa) / (1 + mantissa), square = ratio * ratio;
    double series =
        1 + square * (1. / 3 + square * (1. / 5 + square * (1. / 7 + square * (1. / 9 + square / 11))));
    return halvings * 0.6931471805599453 + 2 * ratio * series;
}
