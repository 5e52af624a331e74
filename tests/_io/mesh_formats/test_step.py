import sys

import pytest
from numpy.testing import assert_allclose

from skviews.datasets import load_meshes
from skviews.datasets._rendering.materials import has_own_colours

pytest.importorskip("cascadio")

# A triangle in centimetres, used twice by an assembly: as it is, and 5 along z.
ASSEMBLY = """ISO-10303-21;
HEADER;
FILE_DESCRIPTION((''),'2;1');
FILE_NAME('','',(''),(''),'','','');
FILE_SCHEMA(('AUTOMOTIVE_DESIGN'));
ENDSEC;
DATA;
#1=APPLICATION_CONTEXT('');
#2=PRODUCT_CONTEXT('',#1,'mechanical');
#3=PRODUCT_DEFINITION_CONTEXT('part definition',#1,'design');
#4=(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT(.CENTI.,.METRE.));
#5=(NAMED_UNIT(*)PLANE_ANGLE_UNIT()SI_UNIT($,.RADIAN.));
#6=(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNIT_ASSIGNED_CONTEXT((#4,#5))
REPRESENTATION_CONTEXT('',''));
#10=CARTESIAN_POINT('',(0.,0.,0.));
#11=CARTESIAN_POINT('',(1.,0.,0.));
#12=CARTESIAN_POINT('',(0.,2.,0.));
#13=CARTESIAN_POINT('',(0.,0.,5.));
#14=DIRECTION('',(0.,0.,1.));
#15=DIRECTION('',(1.,0.,0.));
#16=AXIS2_PLACEMENT_3D('',#10,#14,#15);
#17=AXIS2_PLACEMENT_3D('',#13,#14,#15);
#20=POLY_LOOP('',(#10,#11,#12));
#21=FACE_OUTER_BOUND('',#20,.T.);
#22=PLANE('',#16);
#23=FACE_SURFACE('',(#21),#22,.T.);
#24=OPEN_SHELL('',(#23));
#25=SHELL_BASED_SURFACE_MODEL('',(#24));
#30=MANIFOLD_SURFACE_SHAPE_REPRESENTATION('',(#16,#25),#6);
#40=SHAPE_REPRESENTATION('',(#16,#17),#6);
{products}{uses}ENDSEC;
END-ISO-10303-21;
"""
PRODUCT = """#{n}1=PRODUCT('{n}','{n}','',(#2));
#{n}2=PRODUCT_DEFINITION_FORMATION('','',#{n}1);
#{n}3=PRODUCT_DEFINITION('design','',#{n}2,#3);
#{n}4=PRODUCT_DEFINITION_SHAPE('','',#{n}3);
#{n}5=SHAPE_DEFINITION_REPRESENTATION(#{n}4,#{n}0);
"""
USE = """#{n}1=NEXT_ASSEMBLY_USAGE_OCCURRENCE('{n}','','',#43,#33,$);
#{n}2=PRODUCT_DEFINITION_SHAPE('','',#{n}1);
#{n}3=ITEM_DEFINED_TRANSFORMATION('','',#16,#1{n});
#{n}4=(REPRESENTATION_RELATIONSHIP('','',#30,#40)
REPRESENTATION_RELATIONSHIP_WITH_TRANSFORMATION(#{n}3)
SHAPE_REPRESENTATION_RELATIONSHIP());
#{n}5=CONTEXT_DEPENDENT_SHAPE_REPRESENTATION(#{n}4,#{n}2);
"""
STEP = ASSEMBLY.format(
    products=PRODUCT.format(n=3) + PRODUCT.format(n=4),
    uses=USE.format(n=6) + USE.format(n=7),
)


def test_an_assembly_loads_in_millimetres_and_its_own_axes(load):
    mesh = load("pièce.STP", STEP)
    assert_allclose(mesh.bounds, [[0, 0, 0], [10, 20, 50]], atol=1e-4)
    assert mesh.area == pytest.approx(200)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (STEP[:-100], "cut short"),
        (STEP.replace("#10=", "#10 ("), "Open CASCADE reports"),
        (
            STEP.replace("#10=", "#9=DOCUMENT_FILE('nut.stp','');#10="),
            "nut.stp is in another file",
        ),
    ],
    ids=["cut short", "corrupt", "missing part"],
)
def test_unsound_files(load, content, cause):
    with pytest.raises(ValueError, match=rf"a\.step.*{cause}"):
        load("a.step", content)


def test_without_cascadio_the_error_says_what_to_install(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "cascadio", None)
    with pytest.raises(ImportError, match=r"a\.step.*pip install cascadio"):
        load("a.step", STEP)


@pytest.mark.parametrize("suffix", ["STEP", "3MF"])
def test_a_real_part_matches_its_stl_in_inches(real_data, suffix):
    folder = real_data("cad-formats")
    (inches,) = load_meshes(folder / "featuretype.STL").values()
    (mesh,) = load_meshes(folder / f"featuretype.{suffix}").values()
    assert_allclose(mesh.extents, 25.4 * inches.extents, atol=0.01)
    assert mesh.volume == pytest.approx(25.4**3 * inches.volume, rel=0.002)
    assert not has_own_colours(mesh)
