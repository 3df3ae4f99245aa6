import pytest
from program import result


@pytest.mark.parametrize("descriptor", ["pixels", "dct", "lbp", "gabor", "vessels"])
def test_bench_times_the_stages_of_a_face_descriptor(descriptor, figures):
    outcome = result("bench", figures / "cam_a", "--seconds", 0, "--descriptor", descriptor)
    stages = {rate["stage"] for rate in outcome["rates"] if rate["images_per_second"] > 0}
    expected = {"read", "decode", "gray levels and resize", "descriptor", "write", "memory to memory"}
    assert stages - {"files to compact vectors"} == expected | {"files to descriptors"}
    assert ("files to compact vectors" in stages) == (descriptor != "vessels")
