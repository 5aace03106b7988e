"""TOSA 1.0, spelled as LLVM 22 spells it. Each op is defined in the file of its family, and is listed nowhere else."""

# ruff: noqa: F403
from tosa_ext.dialects.tosa.base import *
from tosa_ext.dialects.tosa.binary import *
from tosa_ext.dialects.tosa.bitwise import *
from tosa_ext.dialects.tosa.comparison import *
from tosa_ext.dialects.tosa.constants import *
from tosa_ext.dialects.tosa.control_flow import *
from tosa_ext.dialects.tosa.conversion import *
from tosa_ext.dialects.tosa.convolution import *
from tosa_ext.dialects.tosa.custom import *
from tosa_ext.dialects.tosa.dialect import *
from tosa_ext.dialects.tosa.fft import *
from tosa_ext.dialects.tosa.gather import *
from tosa_ext.dialects.tosa.layout import *
from tosa_ext.dialects.tosa.pooling import *
from tosa_ext.dialects.tosa.reductions import *
from tosa_ext.dialects.tosa.resize import *
from tosa_ext.dialects.tosa.spec import *
from tosa_ext.dialects.tosa.stated_shape import *
from tosa_ext.dialects.tosa.target import *
from tosa_ext.dialects.tosa.type_rows import *
from tosa_ext.dialects.tosa.unary import *
from tosa_ext.dialects.tosa.variables import *
