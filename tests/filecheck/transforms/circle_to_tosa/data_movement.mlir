// RUN: tosa-ext opt %s -p 'circle-to-tosa,tosa-validate{level=none}' | filecheck %s

// CHECK-LABEL: @concatenation
// CHECK-NEXT: tosa.concat %x, %x {axis = 1 : i32} : (tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<?x4xf32>
func.func @concatenation(%x: tensor<?x2xf32>) -> tensor<*xf32> {
  %y = circle.concatenation %x, %x {axis = -1 : i32} : (tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// Inside, a uint8 is 128 less, and so is the zero point that pads it.
// CHECK-LABEL: @pad(%x: tensor<2xi8>) -> tensor<5xi8>
// CHECK: tosa.rescale %x{{.*}}input_unsigned = true
// CHECK-NEXT: dense<-125> : tensor<1xi8>
// CHECK-NEXT: tosa.const_shape {values = dense<[1, 2]>
// CHECK-NEXT: tosa.pad
// CHECK: tosa.rescale{{.*}}output_unsigned = true
!u8 = !quant.uniform<u8:f32, 0.5:3>
func.func @pad(%x: tensor<2x!u8>) -> tensor<5x!u8> {
  %amounts = circle.pseudo_const {value = dense<[[1, 2]]> : tensor<1x2xi64>} : () -> tensor<1x2xi64>
  %y = circle.pad %x, %amounts : (tensor<2x!u8>, tensor<1x2xi64>) -> tensor<5x!u8>
  return %y : tensor<5x!u8>
}

// CHECK-LABEL: @range() -> tensor<3xi32>
// CHECK-NEXT: "tosa.const"() <{values = dense<[7, 4, 1]> : tensor<3xi32>}>
// CHECK-NEXT: return
func.func @range() -> tensor<?xi64> {
  %start = circle.pseudo_const {value = dense<7> : tensor<i64>} : () -> tensor<i64>
  %limit = circle.pseudo_const {value = dense<0> : tensor<i64>} : () -> tensor<i64>
  %delta = circle.pseudo_const {value = dense<-3> : tensor<i64>} : () -> tensor<i64>
  %y = circle.range %start, %limit, %delta : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
  return %y : tensor<?xi64>
}

// TOSA could not compute the shape, but has no need to.
// CHECK-LABEL: @reshape
// CHECK-NEXT: tosa.const_shape {values = dense<[-1, 3, 2]>
// CHECK-NEXT: tosa.reshape %x, {{.*}} -> tensor<?x3x2xf32>
// CHECK-NEXT: return
func.func @reshape(%x: tensor<?x2x3xf32>) -> tensor<*xf32> {
  %order = circle.pseudo_const {value = dense<[0, 2, 1]> : tensor<3xi32>} : () -> tensor<3xi32>
  %shape = circle.shape %x : (tensor<?x2x3xf32>) -> tensor<3xi32>
  %target = circle.gather %shape, %order : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  %y = circle.reshape %x, %target : (tensor<?x2x3xf32>, tensor<3xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// x[..., ::-3]
// CHECK-LABEL: @strided_slice
// CHECK: tosa.slice {{.*}} -> tensor<?x7xf32>
// CHECK: tosa.pad {{.*}} -> tensor<?x9xf32>
// CHECK: tosa.reshape {{.*}} -> tensor<?x3x3x1xf32>
// CHECK: tosa.slice {{.*}} -> tensor<?x3x1x1xf32>
// CHECK: tosa.reverse {{.*}} {axis = 1 : i32} : (tensor<?x3xf32>)
func.func @strided_slice(%x: tensor<?x8xf32>) -> tensor<?x3xf32> {
  %zeros = circle.pseudo_const {value = dense<0> : tensor<2xi32>} : () -> tensor<2xi32>
  %strides = circle.pseudo_const {value = dense<[1, -3]> : tensor<2xi32>} : () -> tensor<2xi32>
  %y = circle.strided_slice %x, %zeros, %zeros, %strides {ellipsis_mask = 1 : i32, begin_mask = 2 : i32, end_mask = 2 : i32}
      : (tensor<?x8xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

// CHECK-LABEL: @weights
// CHECK-NEXT: "tosa.const"() <{values = dense<{{\[}}[1.000000e+00], [2.000000e+00]]> : tensor<2x1xf32>}>
// CHECK-NEXT: return
func.func @weights() -> tensor<2x1xf32> {
  %half = circle.pseudo_const {value = dense<[[1.0, 2.0]]> : tensor<1x2xf16>} : () -> tensor<1x2xf16>
  %perm = circle.pseudo_const {value = dense<[1, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %full = circle.dequantize %half : (tensor<1x2xf16>) -> tensor<1x2xf32>
  %y = circle.transpose %full, %perm : (tensor<1x2xf32>, tensor<2xi32>) -> tensor<2x1xf32>
  return %y : tensor<2x1xf32>
}

// CHECK-LABEL: @if
// CHECK-NEXT: tosa.cond_if %c (%a = %x) : tensor<i1> (tensor<2xi1>) -> tensor<2xi1> {
// CHECK: tosa.logical_not %a
// CHECK: } else {
// CHECK: "tosa.const"() <{values = dense<true> : tensor<2xi1>}>
func.func @if(%c: tensor<i1>, %x: tensor<2xi1>) -> tensor<2xi1> {
  %y = circle.if %c, %x : (tensor<i1>, tensor<2xi1>) -> tensor<2xi1> {
  ^bb0(%a: tensor<2xi1>):
    %not = circle.logical_not %a : (tensor<2xi1>) -> tensor<2xi1>
    circle.yield %not : tensor<2xi1>
  } else {
  ^bb0(%b: tensor<2xi1>):
    %true = circle.pseudo_const {value = dense<true> : tensor<2xi1>} : () -> tensor<2xi1>
    circle.yield %true : tensor<2xi1>
  }
  return %y : tensor<2xi1>
}
