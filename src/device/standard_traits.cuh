// The common parts of <type_traits>. As in CuPy, the 16-bit floats are classes to them.
#pragma once

#include "gpuops/prelude.cuh"

// In an inline namespace these can be specialised as members of std. But a text that has written
// some of them itself needs its own to hide ours.
namespace std {
#ifdef GPUOPS_TEXT_HAS_OWN_TRAITS
namespace given {}
using namespace given;
namespace given {
#else
inline namespace given {
#endif

template <class T, T Value> struct integral_constant {
    static constexpr T value = Value;
    typedef T value_type;
    typedef integral_constant type;
    GPUOPS_INLINE constexpr operator T() const {
        return Value;
    }
};
template <bool Value> using bool_constant = integral_constant<bool, Value>;
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;

template <bool Condition, class T = void>
struct enable_if : gpuops::traits::OnlyIf<Condition, T> {};
template <bool Condition, class A, class B>
struct conditional : gpuops::traits::Choose<Condition, A, B> {};
template <bool Condition, class T = void>
using enable_if_t = typename enable_if<Condition, T>::type;
template <bool Condition, class A, class B>
using conditional_t = typename conditional<Condition, A, B>::type;
template <class...> using void_t = void;
template <class T> T &&declval() noexcept;

#define GPUOPS_TRANSFORMATION(name, ...)                                                           \
    template <class T> struct name { typedef __VA_ARGS__ type; };                                  \
    template <class T> using name##_t = typename name<T>::type;
GPUOPS_TRANSFORMATION(add_const, const T)
GPUOPS_TRANSFORMATION(add_pointer, T *)
GPUOPS_TRANSFORMATION(remove_const, T)
template <class T> struct remove_const<const T> { typedef T type; };
GPUOPS_TRANSFORMATION(remove_volatile, T)
template <class T> struct remove_volatile<volatile T> { typedef T type; };
GPUOPS_TRANSFORMATION(remove_cv, remove_const_t<remove_volatile_t<T>>)
GPUOPS_TRANSFORMATION(remove_reference, T)
template <class T> struct remove_reference<T &> { typedef T type; };
template <class T> struct remove_reference<T &&> { typedef T type; };
GPUOPS_TRANSFORMATION(remove_cvref, remove_cv_t<remove_reference_t<T>>)
GPUOPS_TRANSFORMATION(remove_pointer, T)
template <class T> struct remove_pointer<T *> { typedef T type; };
template <class T> struct remove_pointer<T *const> { typedef T type; };
template <class T> T passed_by_value(T);
GPUOPS_TRANSFORMATION(decay, decltype(passed_by_value(declval<T>())))
GPUOPS_TRANSFORMATION(underlying_type, __underlying_type(T))
GPUOPS_TRANSFORMATION(make_signed, gpuops::traits::signed_of<sizeof(T)>)
GPUOPS_TRANSFORMATION(make_unsigned, gpuops::traits::unsigned_of<sizeof(T)>)
template <> struct make_signed<long> { typedef long type; };
template <> struct make_signed<unsigned long> { typedef long type; };
template <> struct make_unsigned<long> { typedef unsigned long type; };
template <> struct make_unsigned<unsigned long> { typedef unsigned long type; };

template <class A, class... Rest> struct common_type : decay<A> {};
template <class A, class B, class... Rest>
struct common_type<A, B, Rest...>
    : common_type<decltype(true ? declval<A>() : declval<B>()), Rest...> {};
template <class... Types> using common_type_t = typename common_type<Types...>::type;

#define GPUOPS_PREDICATE(name, ...)                                                                \
    template <class T> struct name : bool_constant<(__VA_ARGS__)> {};                              \
    template <class T> constexpr bool name##_v = name<T>::value;
#define GPUOPS_RELATION(name, ...)                                                                 \
    template <class A, class B> struct name : bool_constant<(__VA_ARGS__)> {};                     \
    template <class A, class B> constexpr bool name##_v = name<A, B>::value;
GPUOPS_RELATION(is_same, gpuops::traits::same<A, B>)
GPUOPS_RELATION(is_base_of, __is_base_of(A, B))
template <class To> true_type accepts(To);
template <class To> false_type accepts(...);
GPUOPS_RELATION(is_convertible, decltype(accepts<B>(declval<A>()))::value)
GPUOPS_PREDICATE(is_void, is_same_v<remove_cv_t<T>, void>)
GPUOPS_PREDICATE(is_const, !is_same_v<T, remove_const_t<T>>)
GPUOPS_PREDICATE(is_reference, !is_same_v<T, remove_reference_t<T>>)
GPUOPS_PREDICATE(is_pointer, !is_same_v<T, remove_pointer_t<T>>)
GPUOPS_PREDICATE(is_enum, __is_enum(T))
GPUOPS_PREDICATE(is_class, __is_class(T))
GPUOPS_PREDICATE(is_trivially_copyable, __is_trivially_copyable(T))
GPUOPS_PREDICATE(is_integral, gpuops::traits::is_integral<remove_cv_t<T>>)
GPUOPS_PREDICATE(is_floating_point, gpuops::traits::is_float<remove_cv_t<T>> && !is_class_v<T>)
GPUOPS_PREDICATE(is_arithmetic, is_integral_v<T> || is_floating_point_v<T>)
GPUOPS_PREDICATE(is_signed,
                 is_floating_point_v<T> || gpuops::traits::is_signed_integer<remove_cv_t<T>>)
GPUOPS_PREDICATE(is_unsigned, is_integral_v<T> && !is_signed_v<T>)

} // namespace given
} // namespace std
