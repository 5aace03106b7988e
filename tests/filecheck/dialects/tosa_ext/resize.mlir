// RUN: tosa-ext opt %s | tosa-ext opt --mlir-print-op-generic | tee %t | tosa-ext opt | filecheck %s
// RUN: filecheck %s --check-prefix=GENERIC < %t

// CHECK: tosa_ext.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR, nearest_mode = FLOOR} : (tensor<1x4x4x3xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x8x8x3xf32>
// GENERIC: <{mode = #tosa.resize_mode<NEAREST_NEIGHBOR>, nearest_mode = #tosa_ext.nearest_mode<FLOOR>}>
func.func @floor(%x: tensor<1x4x4x3xf32>) -> tensor<1x8x8x3xf32> {
  %scale = tosa.const_shape {values = dense<[2, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa_ext.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR, nearest_mode = FLOOR}
      : (tensor<1x4x4x3xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x8x8x3xf32>
  return %y : tensor<1x8x8x3xf32>
}

// CHECK: {mode = BILINEAR} : (tensor<*xi16>, {{.*}}) -> tensor<*xi48>
func.func @unranked(%x: tensor<*xi16>) -> tensor<*xi48> {
  %scale = tosa.const_shape {values = dense<[2, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa_ext.resize %x, %scale, %offset, %border {mode = BILINEAR}
      : (tensor<*xi16>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<*xi48>
  return %y : tensor<*xi48>
}

// CHECK: {mode = NEAREST_NEIGHBOR} : {{.*}} -> tensor<?x20000x1x3xi8>
func.func @beyond_every_limit(%x: tensor<?x2x400x3xi8>) -> tensor<?x20000x1x3xi8> {
  %scale = tosa.const_shape {values = dense<[10000, 1, 1, 400]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[-20000, 200]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[-10001, -199]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa_ext.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR}
      : (tensor<?x2x400x3xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<?x20000x1x3xi8>
  return %y : tensor<?x20000x1x3xi8>
}
