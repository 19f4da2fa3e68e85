// Draws from distributions that need rejection. An element's attempts are numbered, so it is still
// a pure function of the key and its counter. Every loop ends, whatever the parameters.
#pragma once

#include "gpuops/random.cuh"

namespace gpuops::random {

struct Attempts {
    uint64_t key, counter;
    uint32_t made;
    GPUOPS_INLINE Block next() {
        return block(key, counter, made++);
    }
};

template <class T> GPUOPS_INLINE T inner_unit(uint32_t bits) {
    return (T(int(bits >> 1)) + T(0.5)) * T(0x1p-31);
}

// For a shape of at least 1: Marsaglia and Tsang, "A simple method for generating gamma variables".
template <class T> GPUOPS_INLINE T gamma_from_one(Attempts &attempts, T shape) {
    const T centre = shape - T(1.0 / 3), spread = rsqrt(9 * centre);
    while (centre < T(INFINITY)) {
        const Block bits = attempts.next();
        const T normal =
            sqrt(-2 * log(positive_unit<T>(bits.a, bits.b))) * cospi(2 * inner_unit<T>(bits.c));
        const T root = 1 + spread * normal, cube = root * root * root, square = normal * normal;
        const T chance = inner_unit<T>(bits.d);
        if (root > 0 && (chance < 1 - T(0.0331) * square * square ||
                         log(chance) < square / 2 + centre * (1 - cube + log(cube))))
            return centre * cube;
    }
    return centre;
}

// A draw is `base` times exp(`power`). For a small shape that may underflow where a ratio does not.
template <class T> struct Gamma {
    T base, power = 0;
    GPUOPS_INLINE Gamma(Attempts &attempts, T shape) {
        base = shape >= 0 ? gamma_from_one(attempts, shape < 1 ? shape + 1 : shape) : T(NAN);
        if (shape < 1) {
            const Block bits = attempts.next();
            power = shape > 0 ? log(positive_unit<T>(bits.a, bits.b)) / shape : -T(INFINITY);
        }
    }
};

template <class T> GPUOPS_INLINE T gamma(Attempts attempts, T shape) {
    const Gamma<T> drawn(attempts, shape);
    return drawn.power == 0 ? drawn.base : drawn.base * exp(drawn.power);
}

template <class T> GPUOPS_INLINE T beta(Attempts attempts, T a, T b) {
    const Gamma<T> first(attempts, a), second(attempts, b);
    const T gap = second.power - first.power;
    return first.base / (first.base + (gap == 0 ? second.base : second.base * exp(gap)));
}

// Below this mean, the chances of 0, 1, 2 and so on are added up until they pass a uniform draw.
constexpr double least_mean_for_rejection = 10;
constexpr int longest_search = 200;

// Stirling's series is several times quicker than lgamma, and from 8 on is within 3e-12 of it.
GPUOPS_INLINE double log_factorial(double k) {
    if (k < 8)
        return lgamma(k + 1);
    const double x = k + 1, r = 1 / x, s = r * r;
    return (x - 0.5) * log(x) - x + 0.9189385332046728 +
           r * (1. / 12 - s * (1. / 360 - s * (1. / 1260 - s * (1. / 1680))));
}

// The rejection is Hörmann's, in "The transformed rejection method for generating Poisson random
// variables".
GPUOPS_INLINE long long poisson(Attempts attempts, double mean) {
    if (!(mean >= least_mean_for_rejection && mean < 0x1p62)) {
        const Block bits = attempts.next();
        double left = unit<double>(bits.a, bits.b), chance = exp(-mean);
        int count = 0;
        for (; left >= chance && count < longest_search; chance *= mean / ++count)
            left -= chance;
        return count;
    }
    const double b = 0.931 + 2.53 * sqrt(mean), a = 0.02483 * b - 0.059;
    for (;;) {
        const Block bits = attempts.next();
        const double u = unit<double>(bits.a, bits.b) - 0.5, edge = 0.5 - fabs(u);
        const double v = positive_unit<double>(bits.c, bits.d);
        const double count = floor((2 * a / edge + b) * u + mean + 0.43);
        if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2))
            return (long long)count;
        if (count >= 0 && (edge >= 0.013 || v <= edge) &&
            log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b)) <=
                count * log(mean) - mean - log_factorial(count))
            return (long long)count;
    }
}

// Whether numerator / denominator is at most the chance of `count` successes over that of `mode`.
// Near the mode that ratio is a short product, which needs no logarithm.
GPUOPS_INLINE bool is_under_ratio(double numerator, double denominator, double trials, double odds,
                                  double mode, double count) {
    if (fabs(count - mode) > 24)
        return log(numerator / denominator) <=
               log_factorial(mode) + log_factorial(trials - mode) - log_factorial(count) -
                   log_factorial(trials - count) + (count - mode) * log(odds);
    const double scale = 1 / mode,
                 least = fmin(count, mode); // the scale keeps the products in range
    double rises = 1, falls = 1;
    for (int k = int(fabs(count - mode)); k > 0; --k) {
        rises *= (trials - (least + k) + 1) * (odds * scale);
        falls *= (least + k) * scale;
    }
    return count > mode ? numerator * falls <= denominator * rises
                        : numerator * rises <= denominator * falls;
}

// For a chance of at most a half: Hörmann, "The generation of binomial random variates".
GPUOPS_INLINE double rare_successes(Attempts attempts, double trials, double p) {
    const double odds = p / (1 - p), mean = trials * p;
    if (!(mean >= least_mean_for_rejection && p > 0)) {
        const Block bits = attempts.next();
        double left = unit<double>(bits.a, bits.b), chance = exp(trials * log1p(-p)), count = 0;
        for (; left >= chance && count < trials && count < longest_search; ++count) {
            left -= chance;
            chance *= odds * (trials - count) / (count + 1);
        }
        return count;
    }
    const double spread = sqrt(mean * (1 - p)), b = 1.15 + 2.53 * spread;
    const double a = 0.0248 * b + 0.01 * p - 0.0873, mode = floor((trials + 1) * p);
    const double sure = 0.92 - 4.2 / b, height = (2.83 + 5.1 / b) * spread;
    for (;;) {
        const Block bits = attempts.next();
        const double u = unit<double>(bits.a, bits.b) - 0.5, edge = 0.5 - fabs(u);
        const double v = positive_unit<double>(bits.c, bits.d);
        const double count = floor((2 * a / edge + b) * u + mean + 0.5);
        if (!(count >= 0 && count <= trials))
            continue;
        if ((edge >= 0.07 && v <= sure) ||
            is_under_ratio(v * height * (edge * edge), a + b * (edge * edge), trials, odds, mode,
                           count))
            return count;
    }
}

GPUOPS_INLINE long long binomial(Attempts attempts, long long trials, double p) {
    const long long rare = (long long)rare_successes(attempts, double(trials), p > 0.5 ? 1 - p : p);
    return p > 0.5 ? trials - rare : rare;
}

} // namespace gpuops::random
