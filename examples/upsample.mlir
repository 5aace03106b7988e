// RUN: tosa-ext check %s -p lower-resize-modes

// The plain 2x upsample of PyTorch and TFLite, which floor.
func.func @main(%x: tensor<1x2x2x1xi8>) -> tensor<1x4x4x1xi8> {
  %scale = tosa.const_shape {values = dense<[2, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa_ext.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR, nearest_mode = FLOOR}
      : (tensor<1x2x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x4x4x1xi8>
  return %y : tensor<1x4x4x1xi8>
}
