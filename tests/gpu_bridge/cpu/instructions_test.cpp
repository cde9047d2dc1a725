// Single instructions on edge operands. The answers follow from the PTX manual.

#include "tests/gpu_bridge/cpu/test_device.h"

namespace gpuvp::tests {
namespace {

/// `code` leaves its result in one of %p0, %h0, %r0 and %d0.
struct Case {
  const char* code;
  std::uint64_t expected;
};

/// Tries the portable code, and the vector code both on a whole warp and with idle lanes, which must stay untouched.
void expect_results(std::initializer_list<Case> cases) {
  const std::string store_result = R"(
    STORE: selp.u64 %d9, 1, 0, %p0; or.b64 %d0, %d0, %d9; cvt.u64.u16 %d9, %h0; or.b64 %d0, %d0, %d9;
    cvt.u64.u32 %d9, %r0; or.b64 %d0, %d0, %d9; mad.wide.u32 %d9, %t, 8, %out; st.global.u64 [%d9], %d0;)";
  for (const auto& [use_avx2, lanes] : {std::pair(false, 1), std::pair(true, 1), std::pair(true, 32)}) {
    TestDevice device({.use_avx2 = use_avx2});
    const std::string skip_idle = "setp.ge.u32 %p9, %t, " + std::to_string(lanes) + "; @%p9 bra STORE;";
    for (const Case& each : cases) {
      SCOPED_TRACE(each.code);
      device.run(skip_idle + each.code + store_result);
      const Words words = device.words(64);
      EXPECT_EQ(words[0] | std::uint64_t{words[1]} << 32, each.expected) << lanes << " lanes, AVX2 " << use_avx2;
      EXPECT_EQ(words[62] | std::uint64_t{words[63]} << 32, lanes == 32 ? each.expected : 0);
    }
  }
}

TEST(Instructions, IntegerArithmetic) {
  expect_results({
      {"add.s32 %r0, 0x7FFFFFFF, 1;", 0x80000000},
      {"add.sat.s32 %r0, 0x7FFFFFFF, 1;", 0x7FFFFFFF},
      {"sub.sat.s32 %r0, 0x80000000, 1;", 0x80000000},
      {"sub.u16 %h0, 1, 2;", 0xFFFF},
      {"mul.lo.s64 %d0, -3, 0x100000001;", 0xFFFFFFFCFFFFFFFD},
      {"mul.hi.s32 %r0, -2, 0x40000000;", 0xFFFFFFFF},
      {"mul.hi.u64 %d0, -1, -1;", 0xFFFFFFFFFFFFFFFE},
      {"mul.hi.u16 %h0, 0xFFFF, 0xFFFF;", 0xFFFE},
      {"mul.wide.s32 %d0, -2, 3;", 0xFFFFFFFFFFFFFFFA},
      {"mul.wide.s16 %r0, 0xFFFE, 3;", 0xFFFFFFFA},
      {"mad.wide.u32 %d0, -1, 2, 2;", 0x200000000},
      {"mad.hi.sat.s32 %r0, 0x7FFFFFFF, 4, 0x7FFFFFFF;", 0x7FFFFFFF},
      {"mul24.lo.s32 %r0, 0x01FFFFFF, 2;", 0xFFFFFFFE},
      {"mad24.hi.u32 %r0, 0xFFFFFF, 0x10000, 1;", 0x1000000},
      {"div.s32 %r0, -7, 2;", 0xFFFFFFFD},
      {"rem.s32 %r0, -7, 2;", 0xFFFFFFFF},
      {"div.s32 %r0, 0x80000000, -1;", 0x80000000},
      {"rem.s64 %d0, 0x8000000000000000, -1;", 0},
      {"div.u32 %r0, 5, 0;", 0xFFFFFFFF},
      {"min.s16 %h0, 0x8000, 1;", 0x8000},
      {"max.u64 %d0, -1, 1;", ~0ULL},
      {"abs.s32 %r0, -5;", 5},
      {"neg.s64 %d0, 1;", ~0ULL},
      {"sad.s32 %r0, -3, 4, 10;", 17},
      {"dp4a.s32.u32 %r0, 0x01FF0203, 0xFF020101, 1;", 259},
      {"dp2a.hi.u32.u32 %r0, 0x00020003, 0x0A640000, 0;", 320},
      {"vabsdiff4.u32.u32.u32 %r0, 0x01FF0500, 0x03000102, 0;", 0x02FF0402},
      {"vabsdiff2.u32.u32.u32.add %r0, 0x00010005, 0x00030001, 10;", 16},
      {"add.cc.u32 %r1, -1, 1; addc.cc.u32 %r1, -1, 0; addc.u32 %r0, 5, 0;", 6},
      {"sub.cc.u64 %d1, 0, 1; subc.u64 %d0, 5, 1;", 3},
      {"mad.lo.cc.u32 %r1, -1, -1, -1; madc.hi.u32 %r0, -1, -1, 0;", 0xFFFFFFFF},
  });
}

TEST(Instructions, Bits) {
  expect_results({
      {"not.b16 %h0, 0x00FF;", 0xFF00},
      {"cnot.b32 %r0, 0;", 1},
      {"mov.pred %p1, 1; not.pred %p2, %p1; xor.pred %p0, %p1, %p2;", 1},
      {"shl.b32 %r0, 1, 32;", 0},
      {"shl.b64 %d0, 1, 63;", 1ULL << 63},
      {"shr.s32 %r0, -8, 100;", 0xFFFFFFFF},
      {"shr.s64 %d0, -8, 2;", 0xFFFFFFFFFFFFFFFE},
      {"shr.u64 %d0, -1, 64;", 0},
      {"add.u16 %h1, 0xFFFF, 0x8001; shr.u16 %h0, %h1, 15;", 1},
      {"shf.l.wrap.b32 %r0, 0x80000000, 1, 33;", 3},
      {"shf.r.clamp.b32 %r0, 1, 2, 33;", 2},
      {"lop3.b32 %r0, 0xF0, 0xCC, 0xAA, 0xE8;", 0xE8},
      {"popc.b64 %r0, -1;", 64},
      {"clz.b32 %r0, 0;", 32},
      {"brev.b32 %r0, 6;", 0x60000000},
      {"bfind.s32 %r0, -5;", 2},
      {"bfind.shiftamt.u64 %r0, 1;", 63},
      {"bfind.u32 %r0, 0;", 0xFFFFFFFF},
      {"bfe.s32 %r0, 0xA50, 8, 4;", 0xFFFFFFFA},
      {"bfe.u32 %r0, -1, 28, 8;", 0xF},
      {"bfe.s32 %r0, -1, 40, 8;", 0xFFFFFFFF},
      {"bfi.b32 %r0, 0xFF, 0x1001, 4, 4;", 0x10F1},
      {"bmsk.clamp.b32 %r0, 28, 40;", 0xF0000000},
      {"fns.b32 %r0, 0xAAAAAAAA, 3, 2;", 5},
      {"prmt.b32 %r0, 0x83020100, 0x07060504, 0xB471;", 0xFF040701},
      {"prmt.b32.b4e %r0, 0x03020100, 0x07060504, 1;", 0x06070001},
  });
}

TEST(Instructions, FloatingPoint) {
  expect_results({
      {"add.f32 %r0, 1.0, 0f33000000;", 0x3F800000},
      {"add.rp.f32 %r0, 1.0, 0f33000000;", 0x3F800001},
      {"add.rp.f32 %r1, 1.0, 1.0; add.f32 %r0, 1.0, 0f33000000;", 0x3F800000},
      {"sub.rm.f64 %d0, 1.0, 1.0;", 1ULL << 63},
      {"mul.rz.f32 %r0, 0f7F7FFFFF, 2.0;", 0x7F7FFFFF},
      {"mul.f32 %r0, 0f00800000, 0.5;", 0x00400000},
      {"mul.ftz.f32 %r0, 0f80800000, 0.5;", 0x80000000},
      {"add.sat.f32 %r0, 0.75, 0.75;", 0x3F800000},
      {"add.sat.f32 %r0, 0f7FC00000, 1.0;", 0},
      {"sub.f32 %r0, 0f7F800000, 0f7F800000;", 0x7FFFFFFF},
      {"fma.rn.f32 %r0, 0f3F800001, 0f3F800001, 0fBF800002;", 0x28800000},
      {"fma.rm.f32 %r0, 0f3F800001, 0fBF800001, 0.0;", 0xBF800003},
      {"div.rz.f32 %r0, 1.0, 3.0;", 0x3EAAAAAA},
      {"div.approx.f32 %r0, 0f7F000000, 0f7F000000;", 0},
      {"rcp.rn.f64 %d0, 4.0;", 0x3FD0000000000000},
      {"sqrt.rp.f32 %r0, 2.0;", 0x3FB504F4},
      {"rsqrt.approx.f32 %r0, 4.0;", 0x3F000000},
      {"ex2.approx.ftz.f32 %r0, -1.3e+2;", 0},
      {"lg2.approx.f32 %r0, 8.0;", 0x40400000},
      {"cos.approx.f32 %r0, 0.0;", 0x3F800000},
      {"min.f32 %r0, 0f7FC00000, 2.0;", 0x40000000},
      {"max.f32 %r0, 2.0, 0f7FC00000;", 0x40000000},
      {"max.NaN.f32 %r0, 2.0, 0f7FC00000;", 0x7FFFFFFF},
      {"min.f64 %d0, 0.0, -0.0;", 1ULL << 63},
      {"copysign.f32 %r0, -1.0, 2.0;", 0xC0000000},
      {"add.f16 %h0, 0x3C00, 0x3C00;", 0x4000},
      {"fma.rn.f16x2 %r0, 0x40003C00, 0x7BFF4200, 0x00003C00;", 0x7C004400},
      {"mul.bf16 %h0, 0x4040, 0xC000;", 0xC0C0},
  });
}

TEST(Instructions, Comparisons) {
  expect_results({
      {"setp.lt.s32 %p0, -1, 0;", 1},
      {"setp.hi.u64 %p0, -1, 0;", 1},
      {"setp.ge.s16 %p0, 0x8000, 0;", 0},
      {"setp.ne.f32 %p0, 0f7FC00000, 1.0;", 0},
      {"setp.neu.f32 %p0, 0f7FC00000, 1.0;", 1},
      {"setp.geu.f64 %p0, 1.0, 2.0;", 0},
      {"setp.ltu.f64 %p0, 1.0, 2.0;", 1},
      {"setp.num.f32 %p0, 1.0, 2.0;", 1},
      {"setp.eq.ftz.f32 %p0, 0f00000001, 0.0;", 1},
      {"setp.eq.and.s32 %p1|%p0, 1, 2, !%p2;", 1},
      {"set.gt.u32.f32 %r0, 2.0, 1.0;", 0xFFFFFFFF},
      {"set.le.f32.s32 %r0, 1, 1;", 0x3F800000},
      {"set.lt.f16x2.f16x2 %r0, 0x3C004000, 0x40004000;", 0x3C000000},
      {"selp.b64 %d0, 1, -1, %p1;", ~0ULL},
      {"slct.u32.f32 %r0, 1, 2, -0.0;", 1},
      {"testp.subnormal.f32 %p0, 0f00000001;", 1},
      {"testp.finite.f64 %p0, 0d7FF0000000000000;", 0},
      {"mov.u32 %r0, 1; @%p1 mov.u32 %r0, 2; @!%p1 add.u32 %r0, %r0, 4;", 5},
  });
}

TEST(Instructions, Conversions) {
  expect_results({
      {"cvt.s64.s8 %d0, 0x180;", 0xFFFFFFFFFFFFFF80},
      {"cvt.u64.s32 %d0, -1;", ~0ULL},
      {"cvt.s8.u32 %r0, 0x180;", 0xFFFFFF80},
      {"cvt.sat.u8.s32 %r0, -5;", 0},
      {"cvt.sat.s16.u64 %h0, -1;", 0x7FFF},
      {"cvt.rn.f32.u32 %r0, -1;", 0x4F800000},
      {"cvt.rz.f32.u64 %r0, -1;", 0x5F7FFFFF},
      {"cvt.rm.f32.s32 %r0, -16777217;", 0xCB800001},
      {"cvt.rzi.s32.f32 %r0, -2.9;", 0xFFFFFFFE},
      {"cvt.rni.s32.f32 %r0, 2.5;", 2},
      {"cvt.rzi.s32.f32 %r0, 3e9;", 0x7FFFFFFF},
      {"cvt.rzi.s32.f32 %r0, -3e9;", 0x80000000},
      {"cvt.rzi.s32.f32 %r0, 0f7FC00000;", 0},
      {"cvt.rzi.s32.f64 %r0, 0d7FF8000000000000;", 0x80000000},
      {"cvt.rpi.u32.f64 %r0, -7.5;", 0},
      {"cvt.rzi.u64.f32 %d0, 1e30;", ~0ULL},
      {"cvt.rmi.f32.f32 %r0, -0.5;", 0xBF800000},
      {"cvt.sat.f32.f32 %r0, 7.0;", 0x3F800000},
      {"cvt.rz.f32.f64 %r0, 0.1;", 0x3DCCCCCC},
      {"cvt.f64.f32 %d0, 0.5;", 0x3FE0000000000000},
      {"cvt.rn.f16.f32 %h0, 65520.0;", 0x7C00},
      {"cvt.rz.f16.f32 %h0, 1e9;", 0x7BFF},
      {"cvt.rn.f16.f32 %h0, 0f33800000;", 1},
      {"cvt.rn.f16.f32 %h0, -0.0;", 0x8000},
      {"cvt.f32.f16 %r0, 0x8001;", 0xB3800000},
      {"cvt.rn.bf16x2.f32 %r0, 1.0, 2.0;", 0x3F804000},
      {"mov.b64 %d0, {1, 2};", 0x200000001},
      {"mov.b64 {_, _, %h0, _}, 0x0004000300020001;", 3},
      {"mov.b64 {%r1, %r2}, 0x200000001; mov.b64 %d0, {%r2, %r1};", 0x100000002},
  });
}

TEST(Instructions, MemoryAndAtomics) {
  expect_results({
      {".local .b8 a[8]; st.local.u8 [a+1], 0x80; ld.local.s8 %d0, [a+1];", 0xFFFFFFFFFFFFFF80},
      {".local .align 8 .b8 a[8]; st.local.v4.u16 [a], {1, 2, 3, 4}; ld.local.v2.u32 {%r1, %r0}, [a];", 0x40003},
      {".local .b32 a; cvta.local.u64 %d1, a; st.u32 [%d1], 9; ld.local.u32 %r0, [a];", 9},
      {".shared .b32 a; cvta.shared.u64 %d1, a; isspacep.shared %p0, %d1;", 1},
      {"isspacep.global %p0, %out;", 1},
      {"mov.u64 %d1, out; ld.param.u64 %d0, [%d1];", TestDevice::buffer},
      {"st.u32 [%mine+512], 7; atom.inc.u32 %r1, [%mine+512], 7; ld.u32 %r2, [%mine+512]; add.u32 %r0, %r1, %r2;", 7},
      {"st.u32 [%mine+512], 0; red.dec.u32 [%mine+512], 7; ld.u32 %r0, [%mine+512];", 7},
      {"st.u32 [%mine+512], 1; red.min.s32 [%mine+512], -1; ld.u32 %r0, [%mine+512];", 0xFFFFFFFF},
      {"st.u32 [%mine+512], 1; atom.cas.b32 _, [%mine+512], 1, 5; atom.exch.b32 %r0, [%mine+512], 0;", 5},
      {"st.u32 [%mine+512], 0; red.global.add.f32 [%mine+512], 0f00000001; ld.u32 %r0, [%mine+512];", 0},
  });
}

}  // namespace
}  // namespace gpuvp::tests
