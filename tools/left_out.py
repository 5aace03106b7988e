"""What Circle's schema has and we lack, with the reasons. tests/dialects/circle/test_left_out.py holds it to both."""

NOT_OPS = {
    "CUSTOM": "It stands for any custom operator. Of those, only `TFLite_Detection_PostProcess` is built in.",
    "CALL CONCAT_EMBEDDINGS DELEGATE PLACEHOLDER_FOR_GREATER_OP_CODES": "LiteRT has no kernel for these codes.",
    "SKIP_GRAM HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE": "They work on strings.",
    "HASHTABLE_LOOKUP LSH_PROJECTION EMBEDDING_LOOKUP_SPARSE": (
        "They are lookups from early text models. luci lacks them, and they have not been written here."
    ),
    "MULTINOMIAL RANDOM_STANDARD_NORMAL RANDOM_UNIFORM": "Their results are random, and TOSA has no such op.",
    "ATTENTION RUN_MODEL": "They are onert's own: one keeps a cache of keys and values, and one runs another file.",
    "REDUCE_WINDOW STABLEHLO_*": (
        "They are StableHLO's ops, which luci lacks and LiteRT runs only in part. `STABLEHLO_COMPOSITE` is supported."
    ),
}
"""The operators that are read as `circle.opaque`. A `*` stands for all others that begin so."""

NOT_LOWERED = {
    "opaque": "Its meaning is unknown.",
    "unique where": "The result's size depends on the data, so they are lowered only if their input is a constant.",
}

PARTLY_LOWERED = {
    "segment_sum": "The ids decide the result's size, so they must be constants.",
    "rfft2d real imag complex_abs": (
        "TOSA has no complex type. An `rfft2d` is lowered where `real`, `imag`, `complex_abs` or `cast` takes its "
        "result, directly or through ops that rearrange one tensor."
    ),
    "bitcast": "TOSA cannot reach the bits of a float, so both types must be integers.",
    "non_max_suppression_v5": "Soft suppression is not lowered, so sigma must be a constant 0.",
    "detection_postprocess": "`max_classes_per_detection` must be 1.",
}
