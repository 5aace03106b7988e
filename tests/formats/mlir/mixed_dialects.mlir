#rows = affine_map<(i, j) -> (i, j)>
#trait = {indexing_maps = [#rows, #rows], iterator_types = ["parallel", "parallel"]}

module attributes {x.map = affine_map<(d0)[s0] -> (d0 * s0 + 1)>, x.spec = #dlti.dl_spec<"dlti.endianness" = "little">} {
  memref.global "private" constant @table : memref<2xf32> = dense<[0xFF800000, -0.0]> {alignment = 8 : i64}
  ml_program.global private @weights(dense<[1, 2]> : tensor<2xi32>) : tensor<2xi32>

  func.func @tensors(%x: tensor<2x2xf32>, %n: index) -> (tensor<2x2xf32>, tensor<2x2xi1>, tensor<?xindex>, tensor<2xi32>) {
    %zero = arith.constant 0.0 : f32
    %empty = tensor.empty() : tensor<2x2xf32>
    %noted = "tensor.empty"() {x.note} : () -> tensor<2x2xf32>
    %filled = linalg.fill ins(%zero : f32) outs(%empty : tensor<2x2xf32>) -> tensor<2x2xf32>
    %a = tosa.abs %x : (tensor<2x2xf32>) -> tensor<2x2xf32>
    %b = linalg.matmul indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]
        ins(%a, %x : tensor<2x2xf32>, tensor<2x2xf32>) outs(%filled : tensor<2x2xf32>) -> tensor<2x2xf32>
    %c = linalg.generic #trait ins(%b : tensor<2x2xf32>) outs(%noted : tensor<2x2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %e = math.exp %in fastmath<afn> : f32
      linalg.yield %e : f32
    } -> tensor<2x2xf32>
    %d = linalg.transpose ins(%c : tensor<2x2xf32>) outs(%empty : tensor<2x2xf32>) permutation = [1, 0]
    %s = linalg.softmax dimension(1) ins(%d : tensor<2x2xf32>) outs(%empty : tensor<2x2xf32>) -> tensor<2x2xf32>
    %less = arith.cmpf "olt", %s, %x : tensor<2x2xf32>
    %iota = tensor.generate %n {
    ^bb0(%i: index):
      tensor.yield %i : index
    } : tensor<?xindex>
    %w = ml_program.global_load_const @weights : tensor<2xi32>
    return %s, %less, %iota, %w : tensor<2x2xf32>, tensor<2x2xi1>, tensor<?xindex>, tensor<2xi32>
  }

  func.func @loops(%x: tensor<4xf32>, %n: index, %to: memref<4xf32>) -> f32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0.0 : f32
    %buffer = bufferization.to_buffer %x : tensor<4xf32> to memref<4xf32, strided<[?], offset: ?>>
    memref.copy %buffer, %to : memref<4xf32, strided<[?], offset: ?>> to memref<4xf32>
    %sum = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %zero) -> f32 {
      %at = affine.apply affine_map<(d0) -> ((3 - d0) mod 4)> (%i)
      %v = memref.load %to[%at] : memref<4xf32>
      %bits = builtin.unrealized_conversion_cast %v : f32 to i32
      vector.print %bits : i32 punctuation <comma>
      %next = arith.addf %acc, %v : f32
      scf.yield %next : f32
    }
    %lanes = arith.constant dense<[0x7FC00001, 1.5]> : vector<2xf32>
    vector.print %lanes : vector<2xf32>
    vector.print str "done\n"
    return %sum : f32
  }

  func.func @blocks(%c: i1, %x: i32) -> i32 {
    cf.br ^first
  ^second(%y: i32):
    %twice = arith.addi %y, %defined_below : i32
    cf.cond_br %c, ^second(%twice : i32), ^end
  ^first:
    %defined_below = arith.muli %x, %x overflow<nsw> : i32
    cf.br ^second(%x : i32)
  ^end:
    return %twice : i32
  }
}
