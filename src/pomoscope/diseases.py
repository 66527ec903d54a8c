"""The table of diseases, which datasets, reports and the page all read. A model may have further ones of its own."""

from difflib import get_close_matches

from msgspec import Struct

from pomoscope.records import HEALTHY, UNIDENTIFIED, UNKNOWN


class Disease(Struct, frozen=True, kw_only=True):
    """A disease, or a value such as `healthy` that a finding has in place of one."""

    name: str  # as results store it
    title: dict[str, str]  # as people read it, by language
    aliases: tuple[str, ...] = ()  # other names in datasets and tables, in lower case with underscores
    organ: str | None = None  # that the bare name implies
    organs: tuple[str, ...] = ()  # all that it can be on; empty for any
    colour: str  # from the palettes of Okabe and Ito and of Paul Tol, which suit colour-blind readers
    key: str  # chooses it in the page's viewer, in every language; d, k, l, x and z are commands there
    description: dict[str, str]  # by language, as are the next two
    next_step: dict[str, str]  # what to check in the orchard; never a treatment, which depends on local rules
    confused_with: dict[str, str] = {}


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
        next_step={
            "en": "Look at the underside too. New infections show no spots for one to several weeks.",
            "zh": "再看看背面。新侵染在一至数周内不显症状。",
        },
    ),
    Disease(
        name="mosaic",
        title={"en": "Mosaic", "zh": "花叶病"},
        aliases=("花叶病",),
        organ="leaf",
        organs=("leaf",),
        colour="#F0E442",
        key="m",
        description={
            "en": "Cream or bright yellow flecks, patches or bands along the veins, plainest on spring leaves. The pale"
            " parts can turn brown in summer. It is caused by a virus, and often shows on only some shoots.",
            "zh": "叶片出现乳白色或鲜黄色的斑点、斑块，或沿叶脉变黄，春季叶片上最明显。"
            "夏季褪色部位可能变褐枯死。"
            "由病毒引起，常只见于部分枝条。",
        },
        next_step={
            "en": "Mark the tree and check its other shoots in spring. Only a laboratory test confirms the virus.",
            "zh": "标记该树，春季检查其他枝条。只有实验室检测才能确认病毒。",
        },
        confused_with={
            "en": "Lack of iron or magnesium, which yellows evenly between the veins, and herbicide damage.",
            "zh": "缺铁或缺镁（叶脉间均匀变黄），以及除草剂药害。",
        },
    ),
    Disease(
        name="scab",
        title={"en": "Scab", "zh": "黑星病"},
        aliases=("venturia_inaequalis", "黑星病"),
        organ="leaf",
        organs=("leaf", "fruit"),
        colour="#CC79A7",
        key="s",
        description={
            "en": "Olive-green, velvety spots with feathery edges, which darken with age. Leaves may pucker, yellow and"
            " fall. On fruit the spots turn black and corky, and can crack.",
            "zh": "病斑橄榄绿色、绒状，边缘模糊，后期变黑。叶片可能皱缩、变黄并脱落。果实病斑变黑、木栓化，可能开裂。",
        },
        next_step={
            "en": "Check both sides of young leaves and the fruit nearby. Count again two weeks after rain.",
            "zh": "检查附近嫩叶的正反面和果实。雨后两周再调查一次。",
        },
        confused_with={
            "en": "Sooty mould, which wipes off, and early Marssonina blotch. On fruit, healed insect or hail wounds.",
            "zh": "煤污（可以擦掉）和早期褐斑病。果实上还易与愈合的虫伤、雹伤混淆。",
        },
    ),
    Disease(
        name="rust",
        title={"en": "Rust", "zh": "锈病"},
        aliases=("cedar_rust", "cedar_apple_rust", "锈病", "赤星病"),
        organ="leaf",
        organs=("leaf", "fruit"),
        colour="#D55E00",
        key="r",
        description={
            "en": "Bright yellow to orange spots on the upper side of the leaf, often with a red rim and tiny dark "
            "dots. Later the underside thickens and grows hair-like tubes.",
            "zh": "叶片正面出现鲜黄色至橙色圆斑，常带红色边缘和细小黑点。后期叶背隆起，长出毛状物。",
        },
        next_step={
            "en": "Turn the leaf over to look for tubes, and look for junipers near the orchard.",
            "zh": "翻看叶背有无毛状物，并查看果园附近有无桧柏。",
        },
        confused_with={
            "en": "Young frogeye spots, which are purple, and yellow mosaic flecks, which have no dark dots.",
            "zh": "初期蛙眼叶斑病（紫色）和花叶病的黄斑（没有小黑点）。",
        },
    ),
    Disease(
        name="frogeye",
        title={"en": "Frogeye spot", "zh": "蛙眼叶斑病"},
        aliases=("frog_eye", "frog_eye_spot", "frogeye_spot", "蛙眼叶斑病"),
        organ="leaf",
        organs=("leaf",),
        colour="#E69F00",
        key="f",
        description={
            "en": "Small purple specks that widen into round spots with a tan centre and a dark purple rim, like an "
            "eye. The same fungus causes black rot of the fruit.",
            "zh": "初为紫色小点，后扩大成中央浅褐色、边缘紫褐色的圆斑，形似蛙眼。同一病菌还会引起果实黑腐。",
        },
        next_step={
            "en": "Look above the leaf for dead wood, cankers and dried fruit, where the fungus lives.",
            "zh": "查看病叶上方有无枯枝、溃疡斑和僵果，病菌在这些部位存活。",
        },
        confused_with={
            "en": "Alternaria blotch, grey spot and spray injury. A photo often cannot tell them apart.",
            "zh": "斑点落叶病、灰斑病和药害。仅凭照片常难以区分。",
        },
    ),
    Disease(
        name="powdery_mildew",
        title={"en": "Powdery mildew", "zh": "白粉病"},
        aliases=("mildew", "podosphaera_leucotricha", "白粉病"),
        organ="leaf",
        organs=("leaf", "fruit"),
        colour="#56B4E9",
        key="p",
        description={
            "en": "A white or grey floury coat on young leaves and shoot tips. The leaves grow narrow, curl lengthwise "
            "and turn brittle. Fruit can get a net of russet.",
            "zh": "嫩叶和新梢覆盖白色或灰白色粉层。病叶狭长、纵向卷曲、变脆。果面可能出现网状锈斑。",
        },
        next_step={
            "en": "Rub the coat: mildew comes off as powder. Count the white shoot tips on the tree.",
            "zh": "用手擦一下：白粉病的粉层可以擦掉。统计全树发白的新梢数。",
        },
        confused_with={
            "en": "The natural hairs of young leaves and undersides, dried spray, dust and glare.",
            "zh": "嫩叶和叶背的正常茸毛、药渍、灰尘和反光。",
        },
    ),
    Disease(
        name="alternaria",
        title={"en": "Alternaria blotch", "zh": "斑点落叶病"},
        aliases=("alternaria_spot", "alternaria_blotch", "斑点落叶病"),
        organ="leaf",
        organs=("leaf", "fruit"),
        colour="#882255",
        key="a",
        description={
            "en": "Small, round brown spots, often with a purplish border, mostly on young leaves. They merge into "
            "ragged dead patches, and the leaves fall early.",
            "zh": "多发生在嫩叶上，为褐色小圆斑，常带紫色晕圈。病斑可连成不规则枯斑，导致提早落叶。",
        },
        next_step={
            "en": "Check the young leaves of long shoots, and note the cultivar and any early leaf fall.",
            "zh": "检查长梢上的嫩叶，记录品种以及是否提早落叶。",
        },
        confused_with={
            "en": "Frogeye spot, grey spot, Glomerella leaf spot and spray injury.",
            "zh": "蛙眼叶斑病、灰斑病、炭疽叶枯病和药害。",
        },
    ),
    Disease(
        name="grey_spot",
        title={"en": "Grey spot", "zh": "灰斑病"},
        aliases=("gray_spot", "灰斑病"),
        organ="leaf",
        organs=("leaf",),
        colour="#332288",
        key="g",
        description={
            "en": "Round, sharply edged spots that start red-brown and turn silver-grey, with scattered black dots. The"
            " leaf seldom yellows.",
            "zh": "病斑圆形、边缘清晰，初为红褐色，后变银灰色，散生小黑点。病叶一般不变黄。",
        },
        next_step={
            "en": "Use a hand lens to look for black dots in the grey centre, and check nearby leaves.",
            "zh": "用放大镜查看灰色中央有无小黑点，并检查邻近叶片。",
        },
        confused_with={
            "en": "Old Alternaria or frogeye spots, which also turn pale, and leaf miners.",
            "zh": "后期同样变浅的斑点落叶病、蛙眼叶斑病病斑，以及潜叶虫为害。",
        },
    ),
    Disease(
        name="marssonina",
        title={"en": "Marssonina blotch", "zh": "褐斑病"},
        aliases=("marssonina_coronaria", "marssonina_blotch", "褐斑病"),
        organ="leaf",
        organs=("leaf", "fruit"),
        colour="#009E73",
        key="n",
        description={
            "en": "Dark brown blotches with small black dots and frayed edges. The leaf turns yellow while a green rim "
            "stays around each blotch, and it falls early.",
            "zh": "病斑深褐色，边缘不整齐，上有小黑点。叶片变黄时病斑周围仍保持绿色，随后提早脱落。",
        },
        next_step={
            "en": "Check the lower and inner leaves, and look under the tree for fallen yellow ones.",
            "zh": "检查树冠下部和内膛的叶片，并查看树下有无黄色落叶。",
        },
        confused_with={
            "en": "Late scab, Glomerella leaf spot, and necrotic leaf blotch of Golden Delicious.",
            "zh": "后期黑星病、炭疽叶枯病，以及金冠品种的生理性枯斑。",
        },
    ),
    Disease(
        name="rot",
        title={"en": "Fruit rot", "zh": "果实腐烂"},
        aliases=("果实腐烂",),
        organ="fruit",
        organs=("fruit",),
        colour="#882255",
        key="o",
        description={
            "en": "A brown or black patch that spreads, often soft or sunken and sometimes in rings. Several fungi "
            "cause it, and Pomoscope does not tell them apart.",
            "zh": "果面出现不断扩大的褐色或黑色病斑，常软腐或凹陷，有时呈轮纹状。"
            "多种病菌均可引起，Pomoscope 不区分病原。",
        },
        next_step={
            "en": "Cut the fruit through the patch and look for a wound. A laboratory can name the fungus.",
            "zh": "从病斑处切开果实，查看有无伤口。病原须由实验室鉴定。",
        },
        confused_with={
            "en": "Sunburn, bruises and bitter pit, which stay dry or do not spread.",
            "zh": "日灼、碰伤和苦痘病（病部干燥或不扩展）。",
        },
    ),
    Disease(
        name="blotch",
        title={"en": "Fruit blotch", "zh": "果面污斑"},
        aliases=("果面污斑",),
        organ="fruit",
        organs=("fruit",),
        colour="#E69F00",
        key="b",
        description={
            "en": "Sooty smudges or dark spots on the skin, with firm flesh beneath. The name covers sooty blotch and "
            "other spots that look like it.",
            "zh": "果皮上有煤烟状污斑或深色斑点，果肉不软腐。包括煤污病及外观相似的其他斑点。",
        },
        next_step={
            "en": "Rub the skin: sooty blotch comes off. Check fruit in the shaded, damp parts of the tree.",
            "zh": "擦一下果皮：煤污可以擦掉。检查树冠荫蔽潮湿处的果实。",
        },
        confused_with={
            "en": "Scab, which is corky and does not rub off, russet and dirt.",
            "zh": "黑星病（木栓化、擦不掉）、果锈和污物。",
        },
    ),
    Disease(
        name=UNIDENTIFIED,
        title={"en": "Unidentified damage", "zh": "未识别损伤"},
        aliases=("unidentified_damage", "未识别损伤"),
        colour="#999933",
        key="i",
        description={
            "en": "The leaf or fruit is plainly damaged, but the model is not sure enough of a name. The cause may be "
            "a disease, a pest, a spray or the weather. It counts as assessed, and has an area and a grade.",
            "zh": "叶片或果实明显受损，但模型无法确定名称。原因可能是病害、虫害、药害或天气。"
            "计入已评估数量，并给出面积和等级。",
        },
        next_step={
            "en": "Look at both sides for insects, and at nearby trees. If it is common, show an adviser a sample.",
            "zh": "查看正反面有无害虫，并检查邻近果树。如普遍发生，请取样咨询植保人员。",
        },
    ),
    Disease(
        name=UNKNOWN,
        title={"en": "Unknown", "zh": "无法判断"},
        aliases=("other_plant", "无法判断"),
        colour="#8A8F98",
        key="u",
        description={
            "en": "The model could not tell: too small, too blurred, cut off, another plant or no plant."
            " It is not counted as healthy.",
            "zh": "模型无法判断：目标太小、太模糊、不完整、属于其他植物，或不是植物。不计为健康。",
        },
        next_step={
            "en": "Take a closer, sharper photo in even light, or judge it yourself.",
            "zh": "请在均匀光线下靠近重拍，或自行判断。",
        },
    ),
)
DISEASES = {disease.name: disease for disease in _TABLE}
BY_ANY_NAME = {name: disease for disease in _TABLE for name in (disease.name, *disease.aliases)}


def misspelling_of(name: str) -> str | None:
    """The listed disease that a name which is not listed comes close to, such as `mosiac`."""
    close = [] if name in BY_ANY_NAME else get_close_matches(name, BY_ANY_NAME, 1, 0.8)
    return BY_ANY_NAME[close[0]].name if close else None
