// RUN: not tosa-ext run %s 2>&1 | filecheck %s
// RUN: tosa-ext run %s --entry passes -p canonicalize,cse,dce

func.func private @same(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  return %x : tensor<2x2xf32>
}

// CHECK: FAIL: exact
func.func @exact() {
  %x = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  // CHECK-NEXT: run.mlir:12:3: error: 'check.expect_eq_const' op failed at [1, 0]: expected 7, got 3 (2 of 4 elements differ)
  check.expect_eq_const(%x, dense<[[1, 2], [7, 8]]> : tensor<2x2xi32>) : tensor<2x2xi32>
  return
}

// CHECK: PASS: passes
func.func @passes() {
  %x = arith.constant dense<[[1.0, 0x7FC00000], [0x7F800000, 100.0]]> : tensor<2x2xf32>
  %y = func.call @same(%x) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  check.expect_eq(%x, %y) : tensor<2x2xf32>
  check.expect_almost_eq_const(%y, dense<[[1.00005, 0xFFC00000], [0x7F800000, 100.0]]> : tensor<2x2xf32>) : tensor<2x2xf32>
  check.expect_almost_eq_const(%y, dense<[[1.0, 0x7FC00000], [0x7F800000, 101.0]]> : tensor<2x2xf32>, rtol 0.02) : tensor<2x2xf32>
  %wide = arith.constant 4294967296 : i64
  check.expect_true(%wide) : i64
  %true = arith.constant true
  check.expect_true(%true) : i1
  %zero = arith.constant 0 : i8
  check.expect_false(%zero) : i8
  return
}

// CHECK: FAIL: too_far
// CHECK-NEXT: failed at [0]: expected 1.001, got 1.0
func.func @too_far() {
  %x = arith.constant dense<1.0> : tensor<1xf32>
  check.expect_almost_eq_const(%x, dense<1.001> : tensor<1xf32>) : tensor<1xf32>
  return
}

// CHECK: FAIL: nan_is_no_number
// CHECK-NEXT: failed: expected 1.0, got nan
func.func @nan_is_no_number() {
  %x = arith.constant dense<0x7FC00000> : tensor<f32>
  check.expect_almost_eq_const(%x, dense<1.0> : tensor<f32>) : tensor<f32>
  return
}

// CHECK: FAIL: infinity_is_no_number
// CHECK-NEXT: failed: expected inf, got 1.0
func.func @infinity_is_no_number() {
  %x = arith.constant dense<1.0> : tensor<f32>
  check.expect_almost_eq_const(%x, dense<0x7F800000> : tensor<f32>, rtol 0.1) : tensor<f32>
  return
}

// CHECK: FAIL: not_true
// CHECK-NEXT: 'check.expect_true' op failed: expected a value other than 0, got 0
func.func @not_true() {
  %c = arith.constant 0 : i32
  check.expect_true(%c) : i32
  return
}

// CHECK: FAIL: not_false
// CHECK-NEXT: 'check.expect_false' op failed: expected 0, got -2
func.func @not_false() {
  %c = arith.constant -2 : i16
  check.expect_false(%c) : i16
  return
}

// CHECK: FAIL: not_all_true
// CHECK-NEXT: failed at [1]: expected a value other than 0
func.func @not_all_true() {
  %c = arith.constant dense<[true, false]> : tensor<2xi1>
  check.expect_all_true(%c) : tensor<2xi1>
  return
}

// CHECK: 1 passed, 7 failed
