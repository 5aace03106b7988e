"""Choosing among the overlapping boxes that a detector proposes."""

from typing import ClassVar

from xdsl.dialects.builtin import f32, i32
from xdsl.irdl import operand_def, result_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, bool_prop, float_prop, int_prop
from tosa_ext.dialects.circle.base import (
    CIRCLE,
    FLOAT,
    Kinds,
    PureCircleOp,
    element_type,
    require_kind,
    require_single,
    size_scalar,
)
from tosa_ext.dialects.circle.operators import Builtin, Custom
from tosa_ext.errors import require
from tosa_ext.shapes import meet, meet_dims


class SuppressionOp(PureCircleOp):
    boxes = operand_def(TENSOR)
    scores = operand_def(TENSOR)
    max_output_size = operand_def(TENSOR)
    iou_threshold = operand_def(TENSOR)
    score_threshold = operand_def(TENSOR)
    selected_indices = result_def(TENSOR)

    TYPES: ClassVar[Kinds] = FLOAT

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_kind(self.boxes, self.scores, *self.operands[3:])

    def infer(self, boxes: TensorInfo, scores: TensorInfo, most: TensorInfo, *numbers: TensorInfo) -> list[TensorInfo]:
        meet(boxes.shape, (*scores.dims(1, "scores"), 4), "the shape of the boxes and four corners for each score")
        for number in numbers:
            require_single(number, "a threshold or sigma")
        shape = (size_scalar(most, "max_output_size"),)
        selected_scores = [TensorInfo(shape, f32)] if isinstance(self, NonMaxSuppressionV5Op) else []
        return [TensorInfo(shape, i32), *selected_scores, TensorInfo((), i32)]


@CIRCLE.op
class NonMaxSuppressionV4Op(SuppressionOp):
    """The indices of the best boxes that overlap no better one, padded with zeros, and their number."""

    name = "circle.non_max_suppression_v4"
    OPERATOR = Builtin("NON_MAX_SUPPRESSION_V4", "NonMaxSuppressionV4Options")
    valid_outputs = result_def(TENSOR)


@CIRCLE.op
class NonMaxSuppressionV5Op(SuppressionOp):
    """As `non_max_suppression_v4`, with the scores too. With a positive sigma, a small overlap lowers a score."""

    name = "circle.non_max_suppression_v5"
    OPERATOR = Builtin("NON_MAX_SUPPRESSION_V5", "NonMaxSuppressionV5Options")
    soft_nms_sigma = operand_def(TENSOR)
    selected_scores = result_def(TENSOR)
    valid_outputs = result_def(TENSOR)


_CONVERTER_NOTES = "_output_quantized _output_shapes _output_types _support_output_type_float_in_quantized_op"


@CIRCLE.op
class DetectionPostProcessOp(PureCircleOp):
    """The end of an SSD detector: decodes the boxes by their anchors, and keeps the best. Unused places hold 0."""

    name = "circle.detection_postprocess"
    OPERATOR = Custom("TFLite_Detection_PostProcess", ignored=_CONVERTER_NOTES.split())
    box_encodings = operand_def(TENSOR)
    class_predictions = operand_def(TENSOR)
    anchors = operand_def(TENSOR)
    detection_boxes = result_def(TENSOR)
    detection_classes = result_def(TENSOR)
    detection_scores = result_def(TENSOR)
    num_detections = result_def(TENSOR)
    max_detections = int_prop()
    max_classes_per_detection = int_prop()
    detections_per_class = int_prop(default=100)
    use_regular_nms = bool_prop(default=False)
    nms_score_threshold = float_prop()
    nms_iou_threshold = float_prop()
    num_classes = int_prop()
    y_scale = float_prop()
    x_scale = float_prop()
    h_scale = float_prop()
    w_scale = float_prop()

    TYPES: ClassVar[Kinds] = (*FLOAT, "qu8")

    def box_scales(self) -> tuple[float, ...]:
        return self.y_scale, self.x_scale, self.h_scale, self.w_scale

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_kind(self.box_encodings, self.anchors)
        require_kind(element_type(self.class_predictions), self.TYPES, "class_predictions")

    def infer(self, encodings: TensorInfo, predictions: TensorInfo, anchors: TensorInfo) -> list[TensorInfo]:
        batch, count, width = encodings.dims(3, "box_encodings")
        require(batch in (None, 1), f"the batch must be 1, got {batch}")
        require(width is None or width >= 4, f"a box's encoding must have at least 4 values, got {width}")
        *_, columns = meet(predictions.dims(3, "class_predictions"), (1, count, None), "the predictions' shapes") or ()
        fits = columns is None or columns - self.num_classes in (0, 1)
        require(fits, f"{columns} predictions for a box are not num_classes, {self.num_classes}, or one more")
        rows, corners = anchors.dims(2, "anchors")
        meet_dims("an anchor's length and 4", corners, 4)
        require(rows is None or rows >= (count or 0), f"there are {rows} anchors for {count} boxes")
        for key in ("max_detections", "max_classes_per_detection", "num_classes"):
            require(getattr(self, key) > 0, f"{key} must be positive, got {getattr(self, key)}")
        require(self.detections_per_class > 0 or not self.use_regular_nms, "detections_per_class must be positive")
        require(0 < self.nms_iou_threshold <= 1, f"nms_iou_threshold must be in (0, 1], got {self.nms_iou_threshold}")
        places = self.max_detections * self.max_classes_per_detection
        return [TensorInfo(shape, f32) for shape in ((1, places, 4), (1, places), (1, places), (1,))]
