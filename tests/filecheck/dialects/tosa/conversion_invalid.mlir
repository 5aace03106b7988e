// RUN: tosa-ext opt %s --split-input-file --verify-diagnostics -p 'tosa-validate{level=none}'

func.func @cast_types(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs version 1.1.draft and pro_fp for the types f32 -> i1}}
  %y = tosa.cast %x
      : (tensor<4xf32>) -> tensor<4xi1>
  return
}

// -----

func.func @cast_shape(%x: tensor<4xf32>) {
  // expected-error @+1 {{incompatible with the inferred type tensor<4xi8>}}
  %y = tosa.cast %x
      : (tensor<4xf32>) -> tensor<5xi8>
  return
}

// -----

func.func @cast_unsigned(%x: tensor<4xi8>) {
  // expected-error @+1 {{needs version 1.1.draft for input_unsigned}}
  %y = tosa.cast %x {input_unsigned = true}
      : (tensor<4xi8>) -> tensor<4xf32>
  return
}

// -----

func.func @rescale_types(%x: tensor<2x3xf32>, %m: tensor<1xi32>, %s: tensor<1xi8>, %izp: tensor<1xi32>, %ozp: tensor<1xi8>) {
  // expected-error @+1 {{does not support the types f32 -> i8}}
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<2x3xf32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x3xi8>
  return
}

// -----

func.func @input_zp(%x: tensor<2x3xi32>, %m: tensor<1xi32>, %s: tensor<1xi8>, %ozp: tensor<1xi8>) {
  %izp = "tosa.const"() <{values = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  // expected-error @+1 {{input_zp must be 0 for i32, got 1}}
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<2x3xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x3xi8>
  return
}

// -----

func.func @output_zp(%x: tensor<2x3xi32>, %m: tensor<1xi32>, %s: tensor<1xi8>, %izp: tensor<1xi32>) {
  %ozp = "tosa.const"() <{values = dense<-32768> : tensor<1xi16>}> : () -> tensor<1xi16>
  // expected-error @+1 {{output_zp must be 0 for i16, got -32768}}
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<2x3xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi16>) -> tensor<2x3xi16>
  return
}

// -----

func.func @unsigned_zp(%x: tensor<2x3xi16>, %m: tensor<1xi32>, %s: tensor<1xi8>, %ozp: tensor<1xi8>) {
  %izp = "tosa.const"() <{values = dense<-1> : tensor<1xi16>}> : () -> tensor<1xi16>
  // expected-error @+1 {{input_zp must be 0 or 32768 for unsigned i16, got 65535}}
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = true, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<2x3xi16>, tensor<1xi32>, tensor<1xi8>, tensor<1xi16>, tensor<1xi8>) -> tensor<2x3xi8>
  return
}

// -----

func.func @zero_point_type(%x: tensor<2x3xi32>, %m: tensor<1xi32>, %s: tensor<1xi8>, %izp: tensor<1xi8>, %ozp: tensor<1xi8>) {
  // expected-error @+1 {{input_zp must be an integer of 32 bits}}
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<2x3xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x3xi8>
  return
}

// -----

func.func @scale32_i48(%x: tensor<2x3xi48>, %m: tensor<1xi32>, %s: tensor<1xi8>, %izp: tensor<1xi48>, %ozp: tensor<1xi8>) {
  // expected-error @+1 {{scale32 cannot scale i48}}
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<2x3xi48>, tensor<1xi32>, tensor<1xi8>, tensor<1xi48>, tensor<1xi8>) -> tensor<2x3xi8>
  return
}

// -----

func.func @double_round_16(%x: tensor<2x3xi32>, %m: tensor<1xi16>, %s: tensor<1xi8>, %izp: tensor<1xi32>, %ozp: tensor<1xi8>) {
  // expected-error @+1 {{DOUBLE_ROUND needs scale32}}
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = false}
      : (tensor<2x3xi32>, tensor<1xi16>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x3xi8>
  return
}

// -----

func.func @both_unsigned(%x: tensor<2x3xi16>, %m: tensor<1xi32>, %s: tensor<1xi8>, %izp: tensor<1xi16>, %ozp: tensor<1xi8>) {
  // expected-error @+1 {{cannot both be set}}
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = true, output_unsigned = true, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<2x3xi16>, tensor<1xi32>, tensor<1xi8>, tensor<1xi16>, tensor<1xi8>) -> tensor<2x3xi8>
  return
}

// -----

func.func @unsigned_from_i32(%x: tensor<2x3xi32>, %m: tensor<1xi32>, %s: tensor<1xi8>, %izp: tensor<1xi32>, %ozp: tensor<1xi8>) {
  // expected-error @+1 {{are for i8 and i16 alone, got i32 -> i8}}
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = false, output_unsigned = true, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<2x3xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x3xi8>
  return
}

// -----

func.func @unsigned_to_i32(%x: tensor<2x3xi16>, %m: tensor<1xi32>, %s: tensor<1xi8>, %izp: tensor<1xi16>, %ozp: tensor<1xi32>) {
  // expected-error @+1 {{are for i8 and i16 alone, got i16 -> i32}}
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = true, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<2x3xi16>, tensor<1xi32>, tensor<1xi8>, tensor<1xi16>, tensor<1xi32>) -> tensor<2x3xi32>
  return
}

// -----

func.func @multiplier_type(%x: tensor<2x3xi32>, %m: tensor<1xi16>, %s: tensor<1xi8>, %izp: tensor<1xi32>, %ozp: tensor<1xi8>) {
  // expected-error @+1 {{multiplier must be i32 for this value of scale32, got i16}}
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<2x3xi32>, tensor<1xi16>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x3xi8>
  return
}

// -----

func.func @shift_type(%x: tensor<2x3xi32>, %m: tensor<1xi32>, %s: tensor<1xi32>, %izp: tensor<1xi32>, %ozp: tensor<1xi8>) {
  // expected-error @+1 {{shift must be i8, got i32}}
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<2x3xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x3xi8>
  return
}

// -----

func.func @per_tensor_length(%x: tensor<2x3xi32>, %m: tensor<3xi32>, %s: tensor<1xi8>, %izp: tensor<1xi32>, %ozp: tensor<1xi8>) {
  // expected-error @+1 {{without per_channel, multiplier must have shape [1], got [3]}}
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<2x3xi32>, tensor<3xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x3xi8>
  return
}

// -----

func.func @per_channel_length(%x: tensor<2x3xi32>, %m: tensor<3xi32>, %s: tensor<1xi8>, %izp: tensor<1xi32>, %ozp: tensor<1xi8>) {
  // expected-error @+1 {{must agree, got 3 and 3 and 1}}
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<2x3xi32>, tensor<3xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x3xi8>
  return
}

// -----

func.func @per_channel_rank(%x: tensor<i32>, %m: tensor<1xi32>, %s: tensor<1xi8>, %izp: tensor<1xi32>, %ozp: tensor<1xi8>) {
  // expected-error @+1 {{per_channel needs an input of rank 1 or more}}
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<i32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<i8>
  return
}

// -----

func.func @table_length(%x: tensor<4xi8>, %table: tensor<255xi8>) {
  // expected-error @+1 {{table must have 256 entries, got 255}}
  %y = tosa.table %x, %table
      : (tensor<4xi8>, tensor<255xi8>) -> tensor<4xi8>
  return
}

// -----

func.func @table_type(%x: tensor<4xi8>, %table: tensor<256xi16>) {
  // expected-error @+1 {{input and table must have one element type}}
  %y = tosa.table %x, %table
      : (tensor<4xi8>, tensor<256xi16>) -> tensor<4xi8>
  return
}

// -----

func.func @table_result(%x: tensor<4xi16>, %table: tensor<513xi16>) {
  // expected-error @+1 {{does not support the types i16 -> i16}}
  %y = tosa.table %x, %table
      : (tensor<4xi16>, tensor<513xi16>) -> tensor<4xi16>
  return
}

// -----

func.func @apply_scale_types(%v: i32, %m: i32, %s: i32) {
  // expected-error @+1 {{does not support the types i32 x i32 >> i32 -> i32}}
  %y = tosa.apply_scale %v, %m, %s {rounding_mode = DOUBLE_ROUND}
      : (i32, i32, i32) -> i32
  return
}

// -----

func.func @apply_scale_shapes(%v: tensor<4xi32>, %m: tensor<1xi32>, %s: tensor<4xi8>) {
  // expected-error @+1 {{the shapes of value, multiplier and shift must agree}}
  %y = tosa.apply_scale %v, %m, %s {rounding_mode = DOUBLE_ROUND}
      : (tensor<4xi32>, tensor<1xi32>, tensor<4xi8>) -> tensor<4xi32>
  return
}
