// RUN: tosa-ext opt %s --split-input-file --verify-diagnostics --mlir-print-op-generic | tosa-ext opt --split-input-file | filecheck %s

// CHECK-LABEL: @forms
// CHECK-NEXT: %{{.*}} = arith.constant -3 : i32
// CHECK-NEXT: %{{.*}} = arith.constant true
// CHECK-NEXT: %{{.*}} = arith.constant 1.500000e+00 : f32
// CHECK-NEXT: %{{.*}} = arith.constant dense<[1, 2]> : tensor<2xi8>
// CHECK-NEXT: check.expect_true(%{{.*}}) : i32
// CHECK-NEXT: check.expect_false(%{{.*}}) {note = "kept"} : i1
// CHECK-NEXT: check.expect_all_true(%{{.*}}) : tensor<2xi8>
// CHECK-NEXT: check.expect_eq(%{{.*}}, %{{.*}}) : tensor<2xi8>
// CHECK-NEXT: check.expect_eq_const(%{{.*}}, dense<[1, 2]> : tensor<2xi8>) : tensor<2xi8>
// CHECK-NEXT: check.expect_almost_eq(%{{.*}}, %{{.*}}, rtol 2.500000e-01) : tensor<?xf32>
// CHECK-NEXT: check.expect_almost_eq_const(%{{.*}}, dense<{{.*}}> : tensor<2xf32>, atol 5.000000e-01, rtol 0.000000e+00) : tensor<?xf32>
func.func @forms(%x: tensor<?xf32>) {
  %i = arith.constant -3 : i32
  %b = arith.constant true
  %f = arith.constant 1.5 : f32
  %t = arith.constant dense<[1, 2]> : tensor<2xi8>
  check.expect_true(%i) : i32
  check.expect_false(%b) {note = "kept"} : i1
  check.expect_all_true(%t) : tensor<2xi8>
  check.expect_eq(%t, %t) : tensor<2xi8>
  check.expect_eq_const(%t, dense<[1, 2]> : tensor<2xi8>) : tensor<2xi8>
  check.expect_almost_eq(%x, %x, rtol 0.25) : tensor<?xf32>
  check.expect_almost_eq_const(%x, dense<1.0> : tensor<2xf32>, atol 0.5, rtol 0.0) : tensor<?xf32>
  return
}

// -----

func.func @other_shape(%x: tensor<2xi8>) {
  // expected-error @+1 {{compares tensor<2xi8> with a constant of type tensor<3xi8>}}
  check.expect_eq_const(%x, dense<1> : tensor<3xi8>) : tensor<2xi8>
  return
}

// -----

func.func @other_types(%x: tensor<2xi8>, %y: tensor<2xi32>) {
  // expected-error @+1 {{needs operands of one type}}
  "check.expect_eq"(%x, %y) : (tensor<2xi8>, tensor<2xi32>) -> ()
  return
}

// -----

func.func @almost_integers(%x: tensor<2xi8>) {
  // expected-error @+1 {{needs floats, got i8}}
  check.expect_almost_eq(%x, %x) : tensor<2xi8>
  return
}

// -----

func.func @negative_tolerance(%x: tensor<2xf32>) {
  // expected-error @+1 {{must be finite and not negative}}
  check.expect_almost_eq(%x, %x, atol -1.0) : tensor<2xf32>
  return
}

// -----

func.func @true_float(%x: f32) {
  // expected-error @+1 {{needs an integer, got f32}}
  check.expect_true(%x) : f32
  return
}

// -----

// expected-error @+1 {{has a value of type i8, but its result type is i32}}
%c = "arith.constant"() <{value = 1 : i8}> : () -> i32
