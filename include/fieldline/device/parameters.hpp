#pragma once

// Structs of kernel parameters. One declaration in a kernel's file serves the kernel and the host, which
// give their own meanings to `scalar` and to these arrays. docs/device.md has an example.

#include <cstddef>
#include <type_traits>

#define FL_IN(Element) KernelArray<const Element>
#define FL_OUT(Element) KernelArray<Element>
#define FL_IN_RESTRICT(Element) RestrictedArray<const Element>
#define FL_OUT_RESTRICT(Element) RestrictedArray<Element>

namespace fieldline::detail {

template <class T>
concept ParameterStruct = std::is_class_v<T> && std::is_aggregate_v<T>;

/// Converts to any type, and so learns that of the member which it initializes.
template <class Make>
struct AnyMember {
  const Make& make;

  template <class Member>
  constexpr operator Member() const {
    return make(std::type_identity<Member>());
  }
};

// The elements of an array count as members, as its braces are left out.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
/// A struct whose members are `make(std::type_identity<Member>())`, called in their order. It adds
/// initializers until the struct takes no more.
template <class Struct, class Make, class... Members>
constexpr Struct from_members(const Make& make, const Members&... members) {
  if constexpr (requires { Struct{members..., AnyMember<Make>{make}}; })
    return from_members<Struct>(make, members..., AnyMember<Make>{make});
  else
    return Struct{members...};
}
#pragma GCC diagnostic pop

}  // namespace fieldline::detail
