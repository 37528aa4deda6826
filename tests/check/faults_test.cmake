# Each planted fault is found, shrunk and repeated. The filters only save time.
include(${CMAKE_CURRENT_LIST_DIR}/command.cmake)

function(finds fault filter case pattern)
  plant(${fault})
  fails(${path} ${case} "${pattern}" --filter ${filter})
endfunction()

finds(reads_c op/gemm/f32/random op/gemm
  "c.0, 0. is wrong\n  expected: -?[0-9]+\n  actual:   -?nan\n  item 0: gemm\n.*c: 1 x 1 f32[^\n]*\n[^\n]*\n +beta: 0")
finds(ignores_stride op/axpy op/axpy "y.1, 0. is wrong.*x: 2 x 1 f32 in buffer 0, offset 16, row stride 2 ")
finds(writes_past_end op/fill/f32/sizes op/fill
  "the guard at offset 19 of buffer 0, outside x, has been overwritten\n  expected: 77777\n  actual:   -3\n.*x: 3 x 1 f32")
finds(reads_past_end op/axpy/f32/guard op/axpy/f32/guard_pages "the plugin crashed: .*x: 1 x 1 f32")
finds(short_offsets op/axpy op/axpy/f32/far_apart "y.1, 0. is wrong")
finds(imprecise op/gemm/f32/r op/gemm/f32/rounding "c.0, 0. is wrong\n  expected: [^\n]*, within ")
finds(rounds_casts op/copy/i32 op/copy/i32/conversions "0.5 is converted wrongly\n  expected: 0\n  actual:   1\n")
finds(breaks_order ordering/long ordering "[^\n]* is wrong\n.*\n  item 1: [a-z]+(\n    [^\n]*)+")
finds(hides_failures failures/many failures "the reported item failures are wrong\n  expected: item 0 .embedding_bag. fails")
finds(stale_coefficients plans/ plans/new_contents "[^\n]* is wrong")
finds(device_writes_overtake events/ events/writes "[^\n]* is wrong")
finds(dirty_zeros memory/ memory/zeros "a zeroed pooled buffer is not zero, at byte 0 of 1\n  expected: 0x00\n  actual:   0x5a")
finds(copies_forward memory/ memory/copies "a copy of [^\n]* of the same buffer is wrong")
finds(cuts_constants constants/ constants/sizes "a constant does not hold what it was given, at byte 6553[6-9] ")
finds(one_thread threads/ threads/buffers "a legal call failed\n.*no context")
finds(bare_name op/ loading "no usable backend.*owner.op")
