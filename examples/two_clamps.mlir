// RUN: tosa-ext prove %s -p canonicalize

func.func @main(%x: tensor<1x56x56x64xi8>) -> tensor<1x56x56x64xi8> {
  %relu = tosa.clamp %x {min_val = 0 : i8, max_val = 127 : i8} : (tensor<1x56x56x64xi8>) -> tensor<1x56x56x64xi8>
  %y = tosa.clamp %relu {min_val = -10 : i8, max_val = 50 : i8} : (tensor<1x56x56x64xi8>) -> tensor<1x56x56x64xi8>
  return %y : tensor<1x56x56x64xi8>
}
