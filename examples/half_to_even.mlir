// RUN: tosa-ext run %s --load %S/half_to_even.py
// RUN: tosa-ext check %s --load %S/half_to_even.py -p lower-half-to-even
// RUN: tosa-ext opt %s --load %S/half_to_even.py -p lower-half-to-even | filecheck %s

// CHECK-LABEL: @double
// CHECK-NOT: even.resize
// CHECK: return
func.func @double(%row: tensor<1x1x4x1xi8>) -> tensor<1x1x7x1xi8> {
  %scale = tosa.const_shape {values = dense<[1, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %zero = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %wide = even.resize %row, %scale, %zero, %zero {mode = NEAREST_NEIGHBOR}
      : (tensor<1x1x4x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x7x1xi8>
  return %wide : tensor<1x1x7x1xi8>
}

// The samples are at 0, 0.5, 1, 1.5, 2, 2.5 and 3.
func.func @ties_go_to_the_even_pixel() {
  %row = arith.constant dense<[[[[0], [1], [2], [3]]]]> : tensor<1x1x4x1xi8>
  %wide = call @double(%row) : (tensor<1x1x4x1xi8>) -> tensor<1x1x7x1xi8>
  check.expect_eq_const(%wide, dense<[[[[0], [0], [1], [2], [2], [2], [3]]]]> : tensor<1x1x7x1xi8>) : tensor<1x1x7x1xi8>
  return
}
