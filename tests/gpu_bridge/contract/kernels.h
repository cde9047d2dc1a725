#pragma once

#include <string_view>

/// Hand-written kernels for the contract suite.
namespace gpuvp::tests::kernels {

/// scale(data, factor): data[i] *= factor, a thread for each i.
inline constexpr std::string_view scale = R"(
.visible .entry scale(.param .u64 data, .param .u32 factor) {
  .reg .b32 %r<6>;
  .reg .b64 %rd<3>;
  ld.param.u64 %rd0, [data];
  ld.param.u32 %r0, [factor];
  mov.u32 %r1, %ctaid.x;
  mov.u32 %r2, %ntid.x;
  mov.u32 %r3, %tid.x;
  mad.lo.u32 %r4, %r1, %r2, %r3;
  mul.wide.u32 %rd1, %r4, 4;
  add.u64 %rd2, %rd0, %rd1;
  ld.global.u32 %r5, [%rd2];
  mul.lo.u32 %r5, %r5, %r0;
  st.global.u32 [%rd2], %r5;
  ret;
})";

/// follow(cell): ++**cell.
inline constexpr std::string_view follow = R"(
.visible .entry follow(.param .u64 cell) {
  .reg .b32 %r;
  .reg .b64 %rd<2>;
  ld.param.u64 %rd0, [cell];
  ld.global.u64 %rd1, [%rd0];
  ld.u32 %r, [%rd1];
  add.u32 %r, %r, 1;
  st.u32 [%rd1], %r;
  ret;
})";

/// use_variables(out): counter += factor[1] + *third; *out = &counter.
inline constexpr std::string_view variables = R"(
.global .align 4 .u32 counter = 5;
.global .align 4 .u32 table[4] = {10, 20, 30};
.global .align 8 .u64 third = generic(table)+8;
.const .align 4 .u32 factor[2] = {1, 200};
.visible .entry use_variables(.param .u64 out) {
  .reg .b32 %r<3>;
  .reg .b64 %rd<4>;
  ld.const.u32 %r0, [factor+4];
  ld.global.u64 %rd0, [third];
  ld.u32 %r1, [%rd0];
  ld.global.u32 %r2, [counter];
  add.u32 %r2, %r2, %r0;
  add.u32 %r2, %r2, %r1;
  st.global.u32 [counter], %r2;
  mov.u64 %rd1, counter;
  cvta.global.u64 %rd2, %rd1;
  ld.param.u64 %rd3, [out];
  st.global.u64 [%rd3], %rd2;
  ret;
})";

// Two objects of one program. count(): shared_total += triple(shared_total).
inline constexpr std::string_view defining_object = R"(
.visible .global .align 4 .u32 shared_total = 7;
.visible .func (.param .b32 result) triple(.param .b32 value) {
  .reg .b32 %r;
  ld.param.u32 %r, [value];
  mul.lo.u32 %r, %r, 3;
  st.param.b32 [result], %r;
  ret;
})";
inline constexpr std::string_view using_object = R"(
.extern .global .align 4 .u32 shared_total;
.extern .func (.param .b32 result) triple(.param .b32 value);
.visible .entry count() {
  .reg .b32 %r<2>;
  .param .b32 argument;
  .param .b32 answer;
  ld.global.u32 %r0, [shared_total];
  st.param.b32 [argument], %r0;
  call.uni (answer), triple, (argument);
  ld.param.b32 %r1, [answer];
  add.u32 %r0, %r0, %r1;
  st.global.u32 [shared_total], %r0;
  ret;
})";

/// through_shared(out, offset): stores 77 at `offset` in dynamic shared memory, and from there in *out.
inline constexpr std::string_view through_shared = R"(
.extern .shared .align 4 .b8 scratch[];
.visible .entry through_shared(.param .u64 out, .param .u32 offset) {
  .reg .b32 %r<3>;
  .reg .b64 %rd;
  ld.param.u64 %rd, [out];
  ld.param.u32 %r0, [offset];
  mov.u32 %r1, scratch;
  add.u32 %r1, %r1, %r0;
  mov.u32 %r2, 77;
  st.volatile.shared.u32 [%r1], %r2;
  ld.volatile.shared.u32 %r0, [%r1];
  st.global.u32 [%rd], %r0;
  ret;
})";

inline constexpr std::string_view misbehaving = R"(
.visible .entry give_up() { trap; }
.visible .entry break_off() { brkpt; }
.visible .entry wait_for(.param .u64 flag) {
  .reg .pred %p;
  .reg .b32 %r;
  .reg .b64 %rd;
  ld.param.u64 %rd, [flag];
again:
  ld.volatile.global.u32 %r, [%rd];
  setp.eq.u32 %p, %r, 0;
  @%p bra again;
  ret;
})";

}  // namespace gpuvp::tests::kernels
