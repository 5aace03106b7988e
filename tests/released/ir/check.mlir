module {
  func.func @forms(%x: tensor<?xf32>) {
    %i = arith.constant -3 : i32
    %b = arith.constant true
    %f = arith.constant 1.500000e+00 : f32
    %t = arith.constant dense<[1, 2]> : tensor<2xi8>
    check.expect_true(%i) : i32
    check.expect_false(%b) {note = "kept"} : i1
    check.expect_all_true(%t) : tensor<2xi8>
    check.expect_eq(%t, %t) : tensor<2xi8>
    check.expect_eq_const(%t, dense<[1, 2]> : tensor<2xi8>) : tensor<2xi8>
    check.expect_almost_eq(%x, %x, rtol 2.500000e-01) : tensor<?xf32>
    check.expect_almost_eq_const(%x, dense<1.000000e+00> : tensor<2xf32>, atol 5.000000e-01, rtol 0.000000e+00) : tensor<?xf32>
    return
  }
}
