"""Circle, the dialect of `.circle` and `.tflite` models. Each op is defined in the file of its family."""

from tosa_ext.dialects.circle.activations import *
from tosa_ext.dialects.circle.base import *
from tosa_ext.dialects.circle.binary import *
from tosa_ext.dialects.circle.composite import *
from tosa_ext.dialects.circle.constants import *
from tosa_ext.dialects.circle.control_flow import *
from tosa_ext.dialects.circle.conversions import *
from tosa_ext.dialects.circle.embedding import *
from tosa_ext.dialects.circle.entries import *
from tosa_ext.dialects.circle.gathers import *
from tosa_ext.dialects.circle.images import *
from tosa_ext.dialects.circle.joins import *
from tosa_ext.dialects.circle.layout import *
from tosa_ext.dialects.circle.logic import *
from tosa_ext.dialects.circle.matmul import *
from tosa_ext.dialects.circle.opaque import *
from tosa_ext.dialects.circle.pads import *
from tosa_ext.dialects.circle.recurrent import *
from tosa_ext.dialects.circle.reductions import *
from tosa_ext.dialects.circle.slices import *
from tosa_ext.dialects.circle.sparse import *
from tosa_ext.dialects.circle.unary import *
from tosa_ext.dialects.circle.variables import *
from tosa_ext.dialects.circle.weighted import *
from tosa_ext.dialects.circle.windows import *
