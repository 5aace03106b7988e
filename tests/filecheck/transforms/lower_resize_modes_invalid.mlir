// RUN: tosa-ext opt %s --split-input-file --verify-diagnostics -p lower-resize-modes

func.func @dynamic(%x: tensor<1x?x4x1xf32>) -> tensor<1x?x?x1xf32> {
  %scale = tosa.const_shape {values = dense<[4, 1, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[3, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{after the shift for CEIL, border_y must be in [-16 * scale_y_n, scale_y_n) = [-64, 4), got 4; with a static size (--input-shape}}
  %y = tosa_ext.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR, nearest_mode = CEIL}
      : (tensor<1x?x4x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x?x?x1xf32>
  return %y : tensor<1x?x?x1xf32>
}

// -----

func.func @bilinear_too_steep(%x: tensor<1x65x4x1xf32>) -> tensor<1x?x?x1xf32> {
  %scale = tosa.const_shape {values = dense<[1, 32, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{scale_y_d must be less than 16 * scale_y_n = 16, got 32}}
  %y = tosa_ext.resize %x, %scale, %offset, %border {mode = BILINEAR}
      : (tensor<1x65x4x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x?x?x1xf32>
  return %y : tensor<1x?x?x1xf32>
}

// -----

func.func @bilinear_over_the_level(%x: tensor<1x4x4x1xf32>) -> tensor<1x?x?x1xf32> {
  %scale = tosa.const_shape {values = dense<[600, 1, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{must be at most MAX_SCALE = 256, got 600/1}}
  %y = tosa_ext.resize %x, %scale, %offset, %border {mode = BILINEAR}
      : (tensor<1x4x4x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x?x?x1xf32>
  return %y : tensor<1x?x?x1xf32>
}

// -----

// An integer result is scaled by n, so the fraction cannot be reduced.
func.func @integer_bilinear(%x: tensor<1x4x4x1xi8>) -> tensor<1x7x4x1xi32> {
  %scale = tosa.const_shape {values = dense<[4096, 2048, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{scale_y_n must be at most 2048, got 4096}}
  %y = tosa_ext.resize %x, %scale, %offset, %border {mode = BILINEAR}
      : (tensor<1x4x4x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x7x4x1xi32>
  return %y : tensor<1x7x4x1xi32>
}

// -----

func.func @tensor_over_the_level(%x: tensor<64x4096x4096x1xf32>) -> tensor<*xf32> {
  %scale = tosa.const_shape {values = dense<[2, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{a tensor at level 8K has at most 4294967295 bytes}}
  %y = tosa_ext.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR}
      : (tensor<64x4096x4096x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @run_time_scale(%x: tensor<1x4x4x1xf32>, %scale: !tosa.shape<4>, %zero: !tosa.shape<2>) {
  // expected-error @+1 {{scale, offset and border must come from tosa.const_shape}}
  %y = tosa_ext.resize %x, %scale, %zero, %zero {mode = NEAREST_NEIGHBOR}
      : (tensor<1x4x4x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<*xf32>
  return
}
