// RUN: tosa-ext opt %s -p circle-to-tosa --split-input-file --verify-diagnostics

func.func @all_at_once(%x: tensor<?x?x2xf32>, %p: tensor<3x2xi32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<3xi32>) {
  // expected-error @+1 {{stands for the model's op "CUSTOM Mystery"}}
  %unused = circle.opaque %x {op_name = "CUSTOM Mystery"} : (tensor<?x?x2xf32>) -> tensor<1xf32>
  // expected-error @+1 {{TOSA needs the paddings at compile time}}
  %0 = circle.pad %x, %p : (tensor<?x?x2xf32>, tensor<3x2xi32>) -> tensor<*xf32>
  // expected-error @+1 {{not those of [?, ?, 1, 2]; fix the inputs' sizes with --input-shape}}
  %1 = circle.reshape %x {new_shape = array<i32: 0, 0, 1, 2>} : (tensor<?x?x2xf32>) -> tensor<*xf32>
  // expected-error @+1 {{TOSA cannot read the shape [?, ?, 2] at run time}}
  %2 = circle.shape %x : (tensor<?x?x2xf32>) -> tensor<3xi32>
  return %0, %1, %2 : tensor<*xf32>, tensor<*xf32>, tensor<3xi32>
}

// -----

// expected-error @+1 {{input 0: TOSA has no i64}}
func.func @wide_input(%x: tensor<2xi64>) -> tensor<2xi64> {
  return %x : tensor<2xi64>
}

// -----

func.func @wide_product(%x: tensor<2xi32>) -> tensor<2xi64> {
  %wide = circle.cast %x : (tensor<2xi32>) -> tensor<2xi64>
  // expected-error @+1 {{the result might not fit in an i32}}
  %y = circle.mul %wide, %wide : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi64>
  return %y : tensor<2xi64>
}

// -----

// expected-error @+1 {{result 0: an i64 constant does not fit}}
func.func @wide_constant() -> tensor<i64> {
  %y = circle.pseudo_const {value = dense<4294967296> : tensor<i64>} : () -> tensor<i64>
  return %y : tensor<i64>
}

// -----

// expected-error @+1 {{result 0: TOSA has no empty tensors}}
func.func @empty(%x: tensor<2xf32>) -> tensor<0xf32> {
  %zero = circle.pseudo_const {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %y = circle.slice %x, %zero, %zero : (tensor<2xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<0xf32>
  return %y : tensor<0xf32>
}

// -----

func.func @other_dialect() {
  %x = circle.pseudo_const {value = dense<200> : tensor<ui8>} : () -> tensor<ui8>
  // expected-error @+1 {{it is no Circle op, and its type tensor<ui8> must change}}
  check.expect_eq(%x, %x) : tensor<ui8>
  return
}

// -----

func.func @into_a_call() {
  // expected-error @+1 {{it is no Circle op, and its type tensor<ui8> must change}}
  %x = arith.constant dense<200> : tensor<ui8>
  call @sink(%x) : (tensor<ui8>) -> ()
  return
}

func.func private @sink(%x: tensor<ui8>) {
  return
}
