// RUN: tosa-ext opt %s --split-input-file --verify-diagnostics

func.func @power_of_two(%real: tensor<1x4x6xf32>) {
  // expected-error @+1 {{height and width must be powers of two, got shape [1, 4, 6]}}
  %re, %im = tosa.rfft2d %real
      : (tensor<1x4x6xf32>) -> (tensor<1x4x5xf32>, tensor<1x4x5xf32>)
  return
}

// -----

func.func @types(%real: tensor<1x4x8xf16>) {
  // expected-error @+1 {{is incompatible with the inferred type tensor<1x4x5xf16>}}
  %re, %im = tosa.rfft2d %real
      : (tensor<1x4x8xf16>) -> (tensor<1x4x5xf32>, tensor<1x4x5xf32>)
  return
}

// -----

func.func @parts(%real: tensor<1x4x8xf32>, %imag: tensor<1x8x4xf32>) {
  // expected-error @+1 {{the shapes of input_real and input_imag must agree}}
  %re, %im = tosa.fft2d %real, %imag {inverse = false}
      : (tensor<1x4x8xf32>, tensor<1x8x4xf32>) -> (tensor<1x4x8xf32>, tensor<1x4x8xf32>)
  return
}

// -----

func.func @imaginary_type(%real: tensor<1x4x8xf32>, %imag: tensor<1x4x8xf16>) {
  // expected-error @+1 {{input_real and input_imag must have one element type}}
  %re, %im = tosa.fft2d %real, %imag {inverse = false}
      : (tensor<1x4x8xf32>, tensor<1x4x8xf16>) -> (tensor<1x4x8xf32>, tensor<1x4x8xf32>)
  return
}

// -----

func.func @result(%real: tensor<1x4x8xf32>) {
  // expected-error @+1 {{result 1 type tensor<1x4x8xf32> is incompatible with the inferred type tensor<1x4x5xf32>}}
  %re, %im = tosa.rfft2d %real
      : (tensor<1x4x8xf32>) -> (tensor<1x4x5xf32>, tensor<1x4x8xf32>)
  return
}
