// RUN: tosa-ext opt %s -p lower-resize-modes,tosa-validate | filecheck %s

// FLOOR adds -floor(n/2) to offset and border: -2 for y, -1 for x. The old parameters go, and the location stays.
// CHECK-LABEL: @shift(
// CHECK-NEXT:  dense<[4, 2, 3, 1]>
// CHECK-NEXT:  dense<[-3, -1]>
// CHECK-NEXT:  dense<[-1, 1]>
// CHECK-NEXT:  %y = tosa.resize {{.*}} {mode = NEAREST_NEIGHBOR} {{.*}} loc("upsample")
// CHECK-NEXT:  return
func.func @shift(%x: tensor<1x4x4x1xf32>) -> tensor<1x8x12x1xf32> {
  %scale = tosa.const_shape {values = dense<[4, 2, 3, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[-1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa_ext.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR, nearest_mode = FLOOR}
      : (tensor<1x4x4x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x8x12x1xf32> loc("upsample")
  return %y : tensor<1x8x12x1xf32>
}

// 6000/3000 is 2/1.
// CHECK-LABEL: @reduced(
// CHECK-NEXT:  dense<[2, 1, 2, 1]>
// CHECK-NEXT:  dense<-1>
// CHECK-NEXT:  dense<0>
// CHECK-NEXT:  tosa.resize
// CHECK-NEXT:  return
func.func @reduced(%x: tensor<1x4x4x1xi8>) -> tensor<1x8x8x1xi8> {
  %scale = tosa.const_shape {values = dense<[6000, 3000, 6000, 3000]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[3000, 3000]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa_ext.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR, nearest_mode = ROUND_PREFER_FLOOR}
      : (tensor<1x4x4x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x8x8x1xi8>
  return %y : tensor<1x8x8x1xi8>
}

// 3000 -> 2999 has n over 2048, yet FLOOR just drops the last row: scale 1/1 and border -1.
// CHECK-LABEL: @solved(
// CHECK-NEXT:  dense<1>
// CHECK-NEXT:  dense<0>
// CHECK-NEXT:  dense<[-1, 0]>
// CHECK-NEXT:  tosa.resize
// CHECK-NEXT:  return
func.func @solved(%x: tensor<1x3000x4x1xf32>) -> tensor<1x2999x4x1xf32> {
  %scale = tosa.const_shape {values = dense<[2999, 3000, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[-1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa_ext.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR, nearest_mode = FLOOR}
      : (tensor<1x3000x4x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x2999x4x1xf32>
  return %y : tensor<1x2999x4x1xf32>
}

// 40 -> 1 at the centre reads row 20.
// CHECK-LABEL: @sliced(
// CHECK-NEXT:  dense<[0, 20, 0, 0]>
// CHECK-NEXT:  dense<[1, 1, 4, 1]>
// CHECK-NEXT:  tosa.slice
// CHECK-NEXT:  return
func.func @sliced(%x: tensor<1x40x4x1xf32>) -> tensor<1x1x4x1xf32> {
  %scale = tosa.const_shape {values = dense<[2, 80, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[39, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[-39, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa_ext.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR}
      : (tensor<1x40x4x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x4x1xf32>
  return %y : tensor<1x1x4x1xf32>
}

// CEIL 3 -> 11 samples too far past the edge, so a first resize repeats the last row.
// CHECK-LABEL: @border_overflows(
// CHECK:       tosa.resize {{.*}} -> tensor<1x4x2x1xf32>
// CHECK:       tosa.resize {{.*}} -> tensor<1x11x2x1xf32>
// CHECK-NEXT:  return
func.func @border_overflows(%x: tensor<1x3x2x1xf32>) -> tensor<1x11x2x1xf32> {
  %scale = tosa.const_shape {values = dense<[11, 3, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[8, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa_ext.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR, nearest_mode = CEIL}
      : (tensor<1x3x2x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x11x2x1xf32>
  return %y : tensor<1x11x2x1xf32>
}

// 224 -> 7 reads rows 0, 32, ..., 192.
// CHECK-LABEL: @steep(
// CHECK:       tosa.slice {{.*}} -> tensor<1x193x193x3xf32>
// CHECK:       tosa.resize
// CHECK:       tosa.resize {{.*}} -> tensor<1x7x7x3xf32>
// CHECK-NEXT:  return
func.func @steep(%x: tensor<1x224x224x3xf32>) -> tensor<1x7x7x3xf32> {
  %scale = tosa.const_shape {values = dense<[1, 32, 1, 32]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[-31, -31]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa_ext.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR, nearest_mode = FLOOR}
      : (tensor<1x224x224x3xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x7x7x3xf32>
  return %y : tensor<1x7x7x3xf32>
}

// No line with n <= 2048 stays on all 7919 rows.
// CHECK-LABEL: @pieces(
// CHECK:       tosa.resize
// CHECK:       tosa.resize
// CHECK:       tosa.concat {{.*}} {axis = 1 : i32}
// CHECK-NEXT:  return
func.func @pieces(%x: tensor<1x10007x1x1xf32>) -> tensor<1x7919x1x1xf32> {
  %scale = tosa.const_shape {values = dense<[7919, 10007, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[1044, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[-1044, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa_ext.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR, nearest_mode = FLOOR}
      : (tensor<1x10007x1x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x7919x1x1xf32>
  return %y : tensor<1x7919x1x1xf32>
}

// Too many pieces for one concat. There is one index for each column, whatever the batch and height.
// CHECK-LABEL: @gathered(
// CHECK:       tosa.transpose
// CHECK:       tosa.gather {{.*}} (tensor<1x2000000x6xi8>, tensor<1x1000xi32>)
// CHECK:       tosa.transpose
// CHECK-NEXT:  return
func.func @gathered(%x: tensor<2x3x2000000x1xi8>) -> tensor<2x3x1000x1xi8> {
  %scale = tosa.const_shape {values = dense<[1, 1, 1, 2000]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[0, -1999]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa_ext.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR}
      : (tensor<2x3x2000000x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x3x1000x1xi8>
  return %y : tensor<2x3x1000x1xi8>
}

// nearest_mode means nothing here, so nothing is shifted.
// CHECK-LABEL: @bilinear(
// CHECK-NEXT:  dense<[4, 2, 4, 2]>
// CHECK-NEXT:  dense<-1>
// CHECK-NEXT:  dense<1>
// CHECK-NEXT:  tosa.resize {{.*}} {mode = BILINEAR}
// CHECK-NEXT:  return
func.func @bilinear(%x: tensor<1x4x4x1xi8>) -> tensor<1x8x8x1xi32> {
  %scale = tosa.const_shape {values = dense<[4, 2, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[-1, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa_ext.resize %x, %scale, %offset, %border {mode = BILINEAR, nearest_mode = FLOOR}
      : (tensor<1x4x4x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x8x8x1xi32>
  return %y : tensor<1x8x8x1xi32>
}
