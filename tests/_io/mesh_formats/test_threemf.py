import io
import zipfile

import pytest
from numpy.testing import assert_allclose

RED, BLUE = [255, 0, 0], [0, 0, 255]
SCHEMAS = "http://schemas.microsoft.com/3dmanufacturing"
RELATIONS = f"""<Relationships>
<Relationship Target="/3D/Main.model" Type="{SCHEMAS}/2013/01/3dmodel"/>
</Relationships>"""


def square(attributes="", lower="", upper=""):
    return f"""<object id="1" {attributes}><mesh><vertices>
    <vertex x="0" y="0" z="0"/><vertex x="1" y="0" z="0"/>
    <vertex x="1" y="1" z="0"/><vertex x="0" y="1" z="0"/></vertices><triangles>
    <triangle v1="0" v2="1" v3="2" {lower}/><triangle v1="0" v2="2" v3="3" {upper}/>
    </triangles></mesh></object>"""


def assembly(number, *components):
    inside = "".join(f"<component {each}/>" for each in components)
    return f'<object id="{number}"><components>{inside}</components></object>'


def model(resources, item='objectid="1"', attributes=""):
    return f"""<model xmlns="{SCHEMAS}/core/2015/02" {attributes}
    xmlns:m="{SCHEMAS}/material/2015/02" xmlns:p="{SCHEMAS}/production/2015/06"
    xmlns:b="{SCHEMAS}/beamlattice/2017/02">
    <resources>{resources}</resources><build><item {item}/></build></model>"""


def archive(main, **others):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as members:
        members.writestr("_rels/.rels", RELATIONS)
        members.writestr("3D/Main.model", main)
        for name, content in others.items():
            members.writestr(f"3D/{name}", content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("unit", "side"), [("", 1), ('unit="inch"', 25.4), ('unit="meter"', 1000)]
)
def test_an_assembly_over_two_models_loads_in_millimetres(load, unit, side):
    part = 'objectid="1" p:path="/3D/part"'
    pair = assembly(1, part, f'{part} transform="1 0 0 0 1 0 0 0 1 2 0 0"')
    turned = 'objectid="1" transform="0 1 0 -1 0 0 0 0 1 0 0 5"'
    main = model(pair, turned, f'{unit} requiredextensions="p"')
    mesh = load("a.3MF", archive(main, part=model(square())))
    assert len(mesh.faces) == 4
    assert_allclose(mesh.bounds / side, [[-1, 0, 5], [0, 3, 5]])


def test_colours_of_objects_and_of_triangles(load, colours):
    groups = """<basematerials id="2"><base displaycolor="#FFFFFF"/>
    <base displaycolor="#FF000000"/></basematerials>
    <m:colorgroup id="3"><m:color color="#0000FF"/></m:colorgroup>"""
    main = model(groups + square('pid="2" pindex="1"', lower='pid="3" p1="0"'))
    assert colours(load("a.3mf", archive(main))) == [RED, BLUE]


def test_texture(load, colours, red_and_blue):
    groups = """<m:texture2d id="2" path="/3D/oak"/><m:texture2dgroup id="3" texid="2">
    <m:tex2coord u="0" v="0"/><m:tex2coord u="1" v="0"/></m:texture2dgroup>"""
    main = model(groups + square('pid="3" pindex="0"', 'p2="1" p3="1"', 'p2="1"'))
    assert colours(load("a.3mf", archive(main, oak=red_and_blue))) == [RED, BLUE]


def doubling(depth):
    levels = [assembly(n + 1, *[f'objectid="{n}"'] * 2) for n in range(1, depth)]
    return model(square() + "".join(levels), f'objectid="{depth}"')


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (archive(model(square()))[:-40], "cut short"),
        (archive(model(square(), 'objectid="7"')), "missing resource 7"),
        (archive(model(assembly(1, 'objectid="1"'))), "contains itself"),
        (archive(model(square(), attributes='requiredextensions="b"')), "beamlattice"),
        (archive(model(square('type="support"'))), "no triangles"),
        (archive(doubling(40)), "limit of 200,000 parts"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsound_files(load, content, cause):
    with pytest.raises(ValueError, match=rf"a\.3mf.*{cause}"):
        load("a.3mf", content)


@pytest.mark.parametrize(
    ("setting", "plain", "other"),
    [
        ('<metadata key="volume_type" value="{}"/>', "ModelPart", "ParameterModifier"),
        ('<part id="1" subtype="{}"/>', "normal_part", "negative_part"),
    ],
    ids=["PrusaSlicer", "Bambu Studio"],
)
def test_a_slicers_volumes_are_not_taken_for_material(load, setting, plain, other):
    def project(kind):
        return archive(model(square()), **{"model.config": setting.format(kind)})

    assert load("a.3mf", project(plain)).area == 1
    with pytest.raises(ValueError, match=r"a\.3mf.*negative or modifier"):
        load("a.3mf", project(other))
