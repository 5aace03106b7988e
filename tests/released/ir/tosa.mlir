module attributes {tosa.target_env = #tosa.target_env<specification_version = "1.0", level = "8k", profiles = [pro_int, pro_fp], extensions = [int16, variable]>} {
  tosa.variable @count = dense<[1, 2]> : tensor<2xi8>
  tosa.variable @state {npu.bank = 1 : i64} : tensor<f32>
  func.func @operators(%arg0: tensor<2xf32>, %arg1: tensor<2xi32>, %arg2: tensor<2xi1>, %arg3: tensor<1xi8>, %arg4: tensor<1xf32>, %arg5: tensor<2xbf16>, %arg6: tensor<2xf16>, %arg7: tensor<1x2x2xf32>, %arg8: tensor<1x2xi32>, %arg9: tensor<1x2x2x1xf32>, %arg10: tensor<1x1x1x1x1xf32>, %arg11: tensor<1x2x1x1xf32>, %arg12: tensor<256xi8>, %arg13: tensor<1xi32>) {
    %0 = tosa.abs %arg0 : (tensor<2xf32>) -> tensor<2xf32>
    %1 = tosa.ceil %arg0 : (tensor<2xf32>) -> tensor<2xf32>
    %2 = tosa.cos %arg0 : (tensor<2xf32>) -> tensor<2xf32>
    %3 = tosa.erf %arg0 : (tensor<2xf32>) -> tensor<2xf32>
    %4 = tosa.exp %arg0 : (tensor<2xf32>) -> tensor<2xf32>
    %5 = tosa.floor %arg0 : (tensor<2xf32>) -> tensor<2xf32>
    %6 = tosa.identity %arg0 : (tensor<2xf32>) -> tensor<2xf32>
    %7 = tosa.log %arg0 : (tensor<2xf32>) -> tensor<2xf32>
    %8 = tosa.reciprocal %arg0 : (tensor<2xf32>) -> tensor<2xf32>
    %9 = tosa.rsqrt %arg0 : (tensor<2xf32>) -> tensor<2xf32>
    %10 = tosa.sigmoid %arg0 : (tensor<2xf32>) -> tensor<2xf32>
    %11 = tosa.sin %arg0 : (tensor<2xf32>) -> tensor<2xf32>
    %12 = tosa.tanh %arg0 : (tensor<2xf32>) -> tensor<2xf32>
    %13 = tosa.bitwise_not %arg1 : (tensor<2xi32>) -> tensor<2xi32>
    %14 = tosa.clz %arg1 : (tensor<2xi32>) -> tensor<2xi32>
    %15 = tosa.logical_not %arg2 : (tensor<2xi1>) -> tensor<2xi1>
    %16 = tosa.add %arg1, %arg1 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %17 = tosa.sub %arg1, %arg1 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %18 = tosa.intdiv %arg1, %arg1 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %19 = tosa.minimum %arg1, %arg1 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %20 = tosa.bitwise_and %arg1, %arg1 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %21 = tosa.bitwise_or %arg1, %arg1 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %22 = tosa.bitwise_xor %arg1, %arg1 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %23 = tosa.logical_left_shift %arg1, %arg1 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %24 = tosa.logical_right_shift %arg1, %arg1 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %25 = tosa.logical_and %arg2, %arg2 : (tensor<2xi1>, tensor<2xi1>) -> tensor<2xi1>
    %26 = tosa.logical_or %arg2, %arg2 : (tensor<2xi1>, tensor<2xi1>) -> tensor<2xi1>
    %27 = tosa.logical_xor %arg2, %arg2 : (tensor<2xi1>, tensor<2xi1>) -> tensor<2xi1>
    %28 = tosa.equal %arg0, %arg0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    %29 = tosa.greater %arg0, %arg0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    %30 = tosa.greater_equal %arg0, %arg0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    %31 = tosa.pow %arg0, %arg0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    %32 = tosa.maximum %arg0, %arg0 {nan_mode = IGNORE} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    %33 = tosa.arithmetic_right_shift %arg1, %arg1 {round = true} : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %34 = tosa.mul %arg1, %arg1, %arg3 : (tensor<2xi32>, tensor<2xi32>, tensor<1xi8>) -> tensor<2xi32>
    %35 = tosa.negate %arg0, %arg4, %arg4 : (tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2xf32>
    %36 = tosa.select %arg2, %arg0, %arg0 : (tensor<2xi1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    %37 = tosa.clamp %arg3 {max_val = 127 : i8, min_val = -128 : i8} : (tensor<1xi8>) -> tensor<1xi8>
    %38 = tosa.clamp %arg0 {max_val = 3.40282347E+38 : f32, min_val = 0xFF800000 : f32, nan_mode = IGNORE} : (tensor<2xf32>) -> tensor<2xf32>
    %39 = tosa.clamp %arg5 {max_val = 0x7F80 : bf16, min_val = -1.000980e-01 : bf16} : (tensor<2xbf16>) -> tensor<2xbf16>
    %40 = tosa.clamp %arg6 {max_val = 6.550400e+04 : f16, min_val = 9.997550e-02 : f16} : (tensor<2xf16>) -> tensor<2xf16>
    %41 = tosa.reduce_all %arg2 {axis = 0 : i32} : (tensor<2xi1>) -> tensor<1xi1>
    %42 = tosa.reduce_any %arg2 {axis = 0 : i32} : (tensor<2xi1>) -> tensor<1xi1>
    %43 = tosa.reduce_max %arg0 {axis = 0 : i32, nan_mode = IGNORE} : (tensor<2xf32>) -> tensor<1xf32>
    %44 = tosa.reduce_min %arg0 {axis = 0 : i32} : (tensor<2xf32>) -> tensor<1xf32>
    %45 = tosa.reduce_product %arg0 {axis = 0 : i32} : (tensor<2xf32>) -> tensor<1xf32>
    %46 = tosa.reduce_sum %arg0 {axis = 0 : i32} : (tensor<2xf32>) -> tensor<1xf32>
    %47 = tosa.concat %arg0, %arg4 {axis = 0 : i32} : (tensor<2xf32>, tensor<1xf32>) -> tensor<3xf32>
    %48 = tosa.const_shape  {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %49 = tosa.pad %arg0, %48, %arg4 : (tensor<2xf32>, !tosa.shape<2>, tensor<1xf32>) -> tensor<5xf32>
    %50 = tosa.const_shape  {values = dense<> : tensor<0xindex>} : () -> !tosa.shape<0>
    %51 = tosa.reshape %arg4, %50 : (tensor<1xf32>, !tosa.shape<0>) -> tensor<f32>
    %52 = tosa.reverse %arg0 {axis = 0 : i32} : (tensor<2xf32>) -> tensor<2xf32>
    %53 = tosa.const_shape  {values = dense<[0, 1, 0]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %54 = tosa.const_shape  {values = dense<[1, 1, 2]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %55 = tosa.slice %arg7, %53, %54 : (tensor<1x2x2xf32>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<1x1x2xf32>
    %56 = tosa.const_shape  {values = dense<[3, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %57 = tosa.tile %arg8, %56 : (tensor<1x2xi32>, !tosa.shape<2>) -> tensor<3x4xi32>
    %58 = tosa.transpose %arg8 {perms = array<i32: 1, 0>} : (tensor<1x2xi32>) -> tensor<2x1xi32>
    %59 = tosa.gather %arg7, %arg8 : (tensor<1x2x2xf32>, tensor<1x2xi32>) -> tensor<1x2x2xf32>
    %60 = tosa.scatter %arg7, %arg8, %arg7 : (tensor<1x2x2xf32>, tensor<1x2xi32>, tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
    %61 = tosa.const_shape  {values = dense<[2, 1, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %62 = tosa.const_shape  {values = dense<[0, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %63 = tosa.const_shape  {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %64 = tosa.resize %arg9, %61, %62, %63 {mode = BILINEAR} : (tensor<1x2x2x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x3x4x1xf32>
    %65 = tosa.custom %arg0 {domain_name = "npu", implementation_attrs = "\01\FF", operator_name = "fused"} : (tensor<2xf32>) -> tensor<1xi8>
    %66 = tosa.argmax %arg0 {axis = 0 : i32, nan_mode = IGNORE} : (tensor<2xf32>) -> tensor<i32>
    %67 = tosa.avg_pool2d %arg9, %arg4, %arg4 {acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x1xf32>
    %68 = tosa.max_pool2d %arg9 {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x1xf32>) -> tensor<1x1x1x1xf32>
    %69 = tosa.conv2d %arg9, %arg9, %arg4, %arg4, %arg4 {acc_type = f32, dilation = array<i64: 1, 1>, local_bound = true, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x1xf32>, tensor<1x2x2x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x1xf32>
    %70 = tosa.conv3d %arg10, %arg10, %arg4, %arg4, %arg4 {acc_type = f32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>} : (tensor<1x1x1x1x1xf32>, tensor<1x1x1x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x1x1xf32>
    %71 = tosa.depthwise_conv2d %arg9, %arg11, %arg4, %arg4, %arg4 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x1xf32>, tensor<1x2x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x1x1xf32>
    %72 = tosa.transpose_conv2d %arg9, %arg9, %arg4, %arg4, %arg4 {acc_type = f32, out_pad = array<i64: 0, -1, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x1xf32>, tensor<1x2x2x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x3x1xf32>
    %73 = tosa.matmul %arg7, %arg7, %arg4, %arg4 : (tensor<1x2x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
    %74 = tosa.cast %arg0 : (tensor<2xf32>) -> tensor<2xi32>
    %75 = tosa.table %arg3, %arg12 : (tensor<1xi8>, tensor<256xi8>) -> tensor<1xi8>
    %76 = tosa.rescale %arg3, %arg13, %arg3, %arg3, %arg3 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1xi8>
    return
  }
  func.func @transforms(%arg0: tensor<1x2x2xf32>, %arg1: i32, %arg2: i8) {
    %output_real, %output_imag = tosa.fft2d %arg0, %arg0 {inverse = true} : (tensor<1x2x2xf32>, tensor<1x2x2xf32>) -> (tensor<1x2x2xf32>, tensor<1x2x2xf32>)
    %output_real_0, %output_imag_1 = tosa.rfft2d %arg0 : (tensor<1x2x2xf32>) -> (tensor<1x2x2xf32>, tensor<1x2x2xf32>)
    %0 = tosa.apply_scale %arg1, %arg1, %arg2 {rounding_mode = SINGLE_ROUND} : (i32, i32, i8) -> i32
    return
  }
  func.func @state_and_regions(%arg0: tensor<i1>) {
    %0 = "tosa.const"() <{values = dense<[3, 4]> : tensor<2xi8>}> : () -> tensor<2xi8>
    %1 = tosa.variable_read @count : tensor<2xi8>
    tosa.variable_write @count {npu.bank = 1 : i64}, %0 : tensor<2xi8>
    %2 = tosa.cond_if %arg0 : tensor<i1> -> tensor<2xi8> {
      tosa.yield %1 : tensor<2xi8>
    } else {
      tosa.yield %0 : tensor<2xi8>
    } {npu.hint}
    %3, %4 = tosa.cond_if %arg0 (%arg1 = %1, %arg2 = %arg0) : tensor<i1> (tensor<2xi8>, tensor<i1>) -> (tensor<2xi8>, tensor<i1>) {
    ^bb0(%arg1: tensor<2xi8>, %arg2: tensor<i1>):
      tosa.yield %arg1, %arg2 : tensor<2xi8>, tensor<i1>
    } else {
    ^bb0(%arg1_1: tensor<2xi8>, %arg2_1: tensor<i1>):
      tosa.yield %arg1_1, %arg2_1 : tensor<2xi8>, tensor<i1>
    }
    tosa.cond_if %arg0 : tensor<i1> -> () {
      "tosa.yield"() : () -> ()
    } else {
      "tosa.yield"() : () -> ()
    }
    %5 = tosa.while_loop (%arg1_2 = %arg0) : (tensor<i1>) -> tensor<i1> {
      tosa.yield %arg1_2 : tensor<i1>
    } do {
    ^bb0(%arg1_3: tensor<i1>):
      tosa.yield %arg1_3 : tensor<i1>
    } attributes {npu.hint}
    return
  }
}
