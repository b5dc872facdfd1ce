import numpy as np
import pytest
from onnx import helper

from facegrid import InputError, network_method
from facegrid.networks.onnx_file import PROVIDER_VARIABLE, Network
from tests.facegrid.networks.small_networks import with_external_weights, write_network


@pytest.mark.parametrize(
    ("shape", "input", "made"),
    [
        (["n", 3, 24, 16], "normals", (3, 24, 16)),
        ([1, 20, 20, 3], "normals", (20, 20, 3)),
        (["n", 1, "h", "w"], "depth", (1, 112, 112)),
        ([4, 500, 3], "points", (500, 3)),
        (["n", 3, "points"], "points", (3, 2048)),
    ],
)
def test_the_input_follows_the_networks_shape_and_any_batch_is_run(tmp_path, shape, input, made):
    method = network_method(write_network(tmp_path / "net.onnx", shape, 2))
    assert (method.fit.input, method.fit.shape) == (input, made)
    batch = np.random.default_rng(0).random((6, *made), np.float32)
    np.testing.assert_array_equal(method.describe.embeddings(batch), 2 * batch.reshape(6, -1))


def test_settings_must_fit_the_network(tmp_path):
    file = write_network(tmp_path / "net.onnx", ["n", 3, 16, 16])
    assert network_method(file, input="depth").fit.shape == (3, 16, 16)
    with pytest.raises(InputError, match=r"takes the shape \(any, 3, 16, 16\), but these settings make \(any, 3, 32"):
        network_method(file, size=32)


@pytest.mark.parametrize("shape", [["n", 512], ["n", 4, 32, 32], ["n", 3, 5000, 5000], ["n", 3, 3], []])
def test_a_shape_that_cannot_be_fed_is_refused(tmp_path, shape):
    with pytest.raises(InputError, match=r"net\.onnx"):
        network_method(write_network(tmp_path / "net.onnx", shape))


@pytest.mark.parametrize("data", [b"", b"hello, this is text", b"PK\x03\x04" + bytes(40), b"\x08\x07"])
def test_a_file_that_is_no_network_is_refused(tmp_path, data):
    (tmp_path / "net.onnx").write_bytes(data)
    with pytest.raises(InputError, match=r"net\.onnx is not an ONNX network"):
        network_method(tmp_path / "net.onnx")


def test_a_network_reads_no_other_file_even_from_within_a_subgraph(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret.bin").write_bytes(bytes(4))

    def nested(model):
        with_external_weights(model)
        inner = helper.make_graph([], "inner", [], [], [model.graph.initializer.pop()])
        model.graph.node.append(helper.make_node("If", ["x"], ["z"], then_branch=inner, else_branch=inner))

    for change in (with_external_weights, nested):
        with pytest.raises(InputError, match="keeps its weights in another file"):
            network_method(write_network(tmp_path / "net.onnx", ["n", 3, 16, 16], change=change))


@pytest.mark.parametrize(("domain", "operator"), [("ai.onnx.contrib", "PyOp"), ("com.microsoft", "EPContext")])
def test_a_network_runs_no_code_of_its_own(tmp_path, domain, operator):
    nodes = [helper.make_node(operator, ["x"], ["y"], domain=domain)]
    with pytest.raises(InputError, match="needs code from outside"):
        network_method(write_network(tmp_path / "net.onnx", ["n", 3, 16, 16], nodes=nodes))


def test_a_provider_that_is_not_there_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv(PROVIDER_VARIABLE, "QuantumExecutionProvider")
    with pytest.raises(InputError, match=r"has only .*CPUExecutionProvider"):
        Network.read(write_network(tmp_path / "net.onnx", ["n", 3, 16, 16])).run(np.zeros((1, 3, 16, 16)))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda model: setattr(model, "ir_version", 99), "newer version of ONNX"),
        (lambda model: setattr(model.opset_import[0], "version", 99), "newer version of ONNX"),
        (lambda model: setattr(model.graph.node[0], "op_type", "Unheard"), "an operator that the installed"),
        (lambda model: model.graph.node[0].input.insert(0, "absent"), "do not fit together. Export it again.$"),
        (lambda model: None, r"shape \(1, 3, 8, 8\): its layers do not fit this input. Use .* made for.$"),
    ],
)
def test_the_cause_of_a_failure_is_said_in_plain_words(tmp_path, change, cause):
    network = Network.read(write_network(tmp_path / "net.onnx", ["n", 3, 16, 16], change=change))
    with pytest.raises(InputError, match=cause):
        network.run(np.zeros((1, 3, 8, 8), np.float32))
