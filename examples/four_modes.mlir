// RUN: tosa-ext run %s | filecheck %s
// RUN: tosa-ext run %s -p lower-resize-modes | filecheck %s

// CHECK: 10 10 20 20 20 20 30 30 30
// CHECK: 10 10 10 20 20 20 20 30 30
// CHECK: 10 10 10 10 20 20 20 20 30
// CHECK: 10 20 20 20 20 30 30 30 30

// A row of 3 pixels stretched to 9, in each of the four rounding modes. Output o samples the input at o/4.
func.func @main() -> (tensor<1x1x9x1xi8>, tensor<1x1x9x1xi8>, tensor<1x1x9x1xi8>, tensor<1x1x9x1xi8>) {
  %x = "tosa.const"() <{values = dense<[[[[10], [20], [30]]]]> : tensor<1x1x3x1xi8>}> : () -> tensor<1x1x3x1xi8>
  %scale = tosa.const_shape {values = dense<[1, 1, 4, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %zero = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %round_prefer_ceil = tosa_ext.resize %x, %scale, %zero, %zero {mode = NEAREST_NEIGHBOR, nearest_mode = ROUND_PREFER_CEIL}
      : (tensor<1x1x3x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x9x1xi8>
  %round_prefer_floor = tosa_ext.resize %x, %scale, %zero, %zero {mode = NEAREST_NEIGHBOR, nearest_mode = ROUND_PREFER_FLOOR}
      : (tensor<1x1x3x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x9x1xi8>
  %floor = tosa_ext.resize %x, %scale, %zero, %zero {mode = NEAREST_NEIGHBOR, nearest_mode = FLOOR}
      : (tensor<1x1x3x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x9x1xi8>
  %ceil = tosa_ext.resize %x, %scale, %zero, %zero {mode = NEAREST_NEIGHBOR, nearest_mode = CEIL}
      : (tensor<1x1x3x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x9x1xi8>
  return %round_prefer_ceil, %round_prefer_floor, %floor, %ceil
      : tensor<1x1x9x1xi8>, tensor<1x1x9x1xi8>, tensor<1x1x9x1xi8>, tensor<1x1x9x1xi8>
}
