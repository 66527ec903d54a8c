"""The table of diseases, which datasets, reports and the page all read. A model may have further ones of its own."""

from msgspec import Struct

from pomoscope.records import HEALTHY, UNIDENTIFIED, UNKNOWN


class Disease(Struct, frozen=True, kw_only=True):
    """A disease, or a value such as `healthy` that a finding has in place of one."""

    name: str  # as results store it
    title: dict[str, str]  # as people read it, by language
    aliases: tuple[str, ...] = ()  # other names in datasets and tables, in lower case with underscores
    organ: str | None = None  # that the bare name implies
    colour: str  # from the palettes of Okabe and Ito and of Paul Tol, which suit colour-blind readers
    key: str  # chooses it in the page's viewer, in every language; d, k, l, x and z are commands there
    description: dict[str, str]  # by language


# In the order in which the page offers them.
_TABLE = (
    Disease(
        name=HEALTHY,
        title={"en": "Healthy", "zh": "健康"},
        aliases=("health", "健康"),
        colour="#0072B2",  # not green, which vanishes on a leaf and is confused with rust's red
        key="h",
        description={
            "en": "The leaf or fruit could be judged, and no damage was seen.",
            "zh": "可以判断，且未见损伤。",
        },
    ),
    Disease(
        name="mosaic",
        title={"en": "Mosaic", "zh": "花叶病"},
        aliases=("花叶病",),
        organ="leaf",
        colour="#F0E442",
        key="m",
        description={
            "en": "Cream or bright yellow flecks, patches or bands along the veins, plainest on spring leaves. The pale"
            " parts can turn brown in summer. It is caused by a virus, and often shows on only some shoots.",
            "zh": "叶片出现乳白色或鲜黄色的斑点、斑块，或沿叶脉变黄，春季叶片上最明显。"
            "夏季褪色部位可能变褐枯死。"
            "由病毒引起，常只见于部分枝条。",
        },
    ),
    Disease(
        name="scab",
        title={"en": "Scab", "zh": "黑星病"},
        aliases=("黑星病",),
        organ="leaf",
        colour="#CC79A7",
        key="s",
        description={
            "en": "Olive-green, velvety spots with feathery edges, which darken with age. Leaves may pucker, yellow and"
            " fall. On fruit the spots turn black and corky, and can crack.",
            "zh": "病斑橄榄绿色、绒状，边缘模糊，后期变黑。叶片可能皱缩、变黄并脱落。果实病斑变黑、木栓化，可能开裂。",
        },
    ),
    Disease(
        name="rust",
        title={"en": "Rust", "zh": "锈病"},
        aliases=("cedar_rust", "锈病"),
        organ="leaf",
        colour="#D55E00",
        key="r",
        description={
            "en": "Bright yellow to orange spots on the upper side of the leaf, often with a red rim and tiny dark "
            "dots. Later the underside thickens and grows hair-like tubes.",
            "zh": "叶片正面出现鲜黄色至橙色圆斑，常带红色边缘和细小黑点。后期叶背隆起，长出毛状物。",
        },
    ),
    Disease(
        name="frogeye",
        title={"en": "Frogeye spot", "zh": "蛙眼叶斑病"},
        aliases=("frog_eye", "frog_eye_spot", "frogeye_spot"),
        organ="leaf",
        colour="#E69F00",
        key="f",
        description={
            "en": "Small purple specks that widen into round spots with a tan centre and a dark purple rim, like an "
            "eye. The same fungus causes black rot of the fruit.",
            "zh": "初为紫色小点，后扩大成中央浅褐色、边缘紫褐色的圆斑，形似蛙眼。同一病菌还会引起果实黑腐。",
        },
    ),
    Disease(
        name="powdery_mildew",
        title={"en": "Powdery mildew", "zh": "白粉病"},
        aliases=("白粉病",),
        organ="leaf",
        colour="#56B4E9",
        key="p",
        description={
            "en": "A white or grey floury coat on young leaves and shoot tips. The leaves grow narrow, curl lengthwise "
            "and turn brittle. Fruit can get a net of russet.",
            "zh": "嫩叶和新梢覆盖白色或灰白色粉层。病叶狭长、纵向卷曲、变脆。果面可能出现网状锈斑。",
        },
    ),
    Disease(
        name="alternaria",
        title={"en": "Alternaria blotch", "zh": "斑点落叶病"},
        aliases=("alternaria_spot", "alternaria_blotch", "斑点落叶病"),
        organ="leaf",
        colour="#882255",
        key="a",
        description={
            "en": "Small, round brown spots, often with a purplish border, mostly on young leaves. They merge into "
            "ragged dead patches, and the leaves fall early.",
            "zh": "多发生在嫩叶上，为褐色小圆斑，常带紫色晕圈。病斑可连成不规则枯斑，导致提早落叶。",
        },
    ),
    Disease(
        name="grey_spot",
        title={"en": "Grey spot", "zh": "灰斑病"},
        aliases=("gray_spot", "灰斑病"),
        organ="leaf",
        colour="#332288",
        key="g",
        description={
            "en": "Round, sharply edged spots that start red-brown and turn silver-grey, with scattered black dots. The"
            " leaf seldom yellows.",
            "zh": "病斑圆形、边缘清晰，初为红褐色，后变银灰色，散生小黑点。病叶一般不变黄。",
        },
    ),
    Disease(
        name="marssonina",
        title={"en": "Marssonina blotch", "zh": "褐斑病"},
        aliases=("marssonina_coronaria", "marssonina_blotch", "褐斑病"),
        organ="leaf",
        colour="#009E73",
        key="n",
        description={
            "en": "Dark brown blotches with small black dots and frayed edges. The leaf turns yellow while a green rim "
            "stays around each blotch, and it falls early.",
            "zh": "病斑深褐色，边缘不整齐，上有小黑点。叶片变黄时病斑周围仍保持绿色，随后提早脱落。",
        },
    ),
    Disease(
        name="rot",
        title={"en": "Fruit rot", "zh": "果实腐烂"},
        organ="fruit",
        colour="#882255",
        key="o",
        description={
            "en": "A brown or black patch that spreads, often soft or sunken and sometimes in rings. Several fungi "
            "cause it, and Pomoscope does not tell them apart.",
            "zh": "果面出现不断扩大的褐色或黑色病斑，常软腐或凹陷，有时呈轮纹状。"
            "多种病菌均可引起，Pomoscope 不区分病原。",
        },
    ),
    Disease(
        name="blotch",
        title={"en": "Fruit blotch", "zh": "果面污斑"},
        organ="fruit",
        colour="#E69F00",
        key="b",
        description={
            "en": "Sooty smudges or dark spots on the skin, with firm flesh beneath. The name covers sooty blotch and "
            "other spots that look like it.",
            "zh": "果皮上有煤烟状污斑或深色斑点，果肉不软腐。包括煤污病及外观相似的其他斑点。",
        },
    ),
    Disease(
        name=UNIDENTIFIED,
        title={"en": "Unidentified damage", "zh": "未识别损伤"},
        colour="#999933",
        key="i",
        description={
            "en": "The leaf or fruit is plainly damaged, but the model is not sure enough of a name. The cause may be "
            "a disease, a pest, a spray or the weather. It counts as assessed, and has an area and a grade.",
            "zh": "叶片或果实明显受损，但模型无法确定名称。原因可能是病害、虫害、药害或天气。"
            "计入已评估数量，并给出面积和等级。",
        },
    ),
    Disease(
        name=UNKNOWN,
        title={"en": "Unknown", "zh": "无法判断"},
        aliases=("other_plant",),
        colour="#8A8F98",
        key="u",
        description={
            "en": "The model could not tell: too small, too blurred, cut off, another plant or no plant."
            " It is not counted as healthy.",
            "zh": "模型无法判断：目标太小、太模糊、不完整、属于其他植物，或不是植物。不计为健康。",
        },
    ),
)
DISEASES = {disease.name: disease for disease in _TABLE}
BY_ANY_NAME = {name: disease for disease in _TABLE for name in (disease.name, *disease.aliases)}
