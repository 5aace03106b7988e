"builtin.module"() ({
  "func.func"() <{function_type = () -> (tensor<1x1x9x1xi8>, tensor<1x1x9x1xi8>, tensor<1x1x9x1xi8>, tensor<1x1x9x1xi8>), sym_name = "main"}> ({
    %x = "tosa.const"() <{values = dense<[[[[10], [20], [30]]]]> : tensor<1x1x3x1xi8>}> : () -> tensor<1x1x3x1xi8>
    %scale = "tosa.const_shape"() <{values = dense<[1, 1, 4, 1]> : tensor<4xindex>}> : () -> !tosa.shape<4>
    %zero = "tosa.const_shape"() <{values = dense<0> : tensor<2xindex>}> : () -> !tosa.shape<2>
    %round_prefer_ceil = "tosa_ext.resize"(%x, %scale, %zero, %zero) <{mode = #tosa.resize_mode<NEAREST_NEIGHBOR>, nearest_mode = #tosa_ext.nearest_mode<ROUND_PREFER_CEIL>}> : (tensor<1x1x3x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x9x1xi8>
    %round_prefer_floor = "tosa_ext.resize"(%x, %scale, %zero, %zero) <{mode = #tosa.resize_mode<NEAREST_NEIGHBOR>, nearest_mode = #tosa_ext.nearest_mode<ROUND_PREFER_FLOOR>}> : (tensor<1x1x3x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x9x1xi8>
    %floor = "tosa_ext.resize"(%x, %scale, %zero, %zero) <{mode = #tosa.resize_mode<NEAREST_NEIGHBOR>, nearest_mode = #tosa_ext.nearest_mode<FLOOR>}> : (tensor<1x1x3x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x9x1xi8>
    %ceil = "tosa_ext.resize"(%x, %scale, %zero, %zero) <{mode = #tosa.resize_mode<NEAREST_NEIGHBOR>, nearest_mode = #tosa_ext.nearest_mode<CEIL>}> : (tensor<1x1x3x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x9x1xi8>
    "func.return"(%round_prefer_ceil, %round_prefer_floor, %floor, %ceil) : (tensor<1x1x9x1xi8>, tensor<1x1x9x1xi8>, tensor<1x1x9x1xi8>, tensor<1x1x9x1xi8>) -> ()
  }) : () -> ()
}) : () -> ()
