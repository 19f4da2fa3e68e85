// Describes a SourceModule's kernels and variables to the host, as the compiler sees them.
#pragma once

#include "gpuops/facts.h"
#include "gpuops/prelude.cuh"

namespace gpuops::reflection {

template <class... Known> struct Records {
    template <class T> static constexpr int place_of() {
        constexpr bool matches[] = {traits::same<T, Known>...};
        for (int place = 0; place < (int)sizeof...(Known); ++place)
            if (matches[place])
                return place;
        return -1;
    }
};

// Strips qualifiers and extents.
template <class T> struct Element {
    typedef T type;
    static constexpr bool is_const = false;
    static constexpr void add_extents(GpuopsFacts &) {}
};
template <class T> struct Element<const T> : Element<T> { static constexpr bool is_const = true; };
template <class T> struct Element<volatile T> : Element<T> {};
template <class T> struct Element<const volatile T> : Element<const T> {};
template <class T, size_t Extent> struct Row : Element<T> {
    static constexpr void add_extents(GpuopsFacts &facts) {
        facts.extents[facts.count++] = Extent;
        Element<T>::add_extents(facts);
    }
};
template <class T, size_t N> struct Element<T[N]> : Row<T, N> {};
template <class T, size_t N> struct Element<const T[N]> : Row<const T, N> {};
template <class T, size_t N> struct Element<volatile T[N]> : Row<T, N> {};
template <class T, size_t N> struct Element<const volatile T[N]> : Row<const T, N> {};

template <class T, class = void> constexpr bool has_size = false;
template <class T> constexpr bool has_size<T, decltype(void(sizeof(T * [sizeof(T)])))> = true;
template <> constexpr bool has_size<void> = false;

template <class T> constexpr char kind_of = traits::kind<T>;
template <class T> constexpr char kind_of<T *> = 'u';
template <> constexpr char kind_of<char> = GPUOPS_KIND_CHAR;
template <> constexpr char kind_of<bfloat16> = GPUOPS_KIND_BFLOAT;
template <> constexpr char kind_of<half> = 'f'; // which may be the toolkit's

template <class Known, class Qualified> constexpr GpuopsTypeFacts type_facts(bool is_pointer) {
    typedef typename Element<Qualified>::type T;
    constexpr bool is_const = Element<Qualified>::is_const;
    if constexpr (!has_size<T>)
        return {is_pointer, is_const, GPUOPS_KIND_VOID, -1, 0, 1};
    else if constexpr (__is_enum(T))
        return {is_pointer, is_const, traits::kind<__underlying_type(T)>, -1, sizeof(T), sizeof(T)};
    else if constexpr (kind_of<T> == 'V')
        return {is_pointer, is_const, 'V', Known::template place_of<T>(), sizeof(T), alignof(T)};
    else
        return {is_pointer, is_const, kind_of<T>, -1, sizeof(T), alignof(T)};
}

template <class T> struct Parameter {
    template <class Known> static constexpr GpuopsTypeFacts facts() {
        return type_facts<Known, T>(false);
    }
};
template <class T> struct Parameter<T *> {
    template <class Known> static constexpr GpuopsTypeFacts facts() {
        return type_facts<Known, T>(true);
    }
};
template <class T> struct Parameter<T *__restrict__> : Parameter<T *> {};
template <class T> struct Parameter<T &> {
    static_assert(sizeof(T) == 0, "a kernel's parameter cannot be a reference");
};

template <class... Parameters> struct Signature {
    static_assert(sizeof...(Parameters) <= GPUOPS_MAX_ARGUMENTS,
                  "a kernel has at most 128 parameters");
};

template <class... Parameters> Signature<Parameters...> signature_of(void (*)(Parameters...));

template <class Known, class... Parameters>
constexpr GpuopsFacts kernel_facts(Signature<Parameters...>) {
    return {true, sizeof...(Parameters), {Parameter<Parameters>::template facts<Known>()...}, {}};
}

template <class Known, class T> constexpr GpuopsFacts variable_facts() {
    static_assert(has_size<T>, "this is not a variable");
    GpuopsFacts facts = {false, 0, {type_facts<Known, T>(false)}, {}};
    Element<T>::add_extents(facts);
    return facts;
}

} // namespace gpuops::reflection
