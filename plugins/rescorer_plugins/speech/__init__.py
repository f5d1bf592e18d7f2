"""Rescores, decodes and measures the output of speech recognisers. See docs/decoding.md."""

from rescorer import hookimpl
from rescorer_plugins import inside


@hookimpl
def rescorer_applications() -> dict[str, str]:
    return inside(__name__, {"asr": "application:SpeechRecognition"})


@hookimpl
def rescorer_commands() -> dict[str, str]:
    return inside(
        __name__, {"decode": "commands.decoding:decode", "measure": "commands.measuring:measure"}
    )


@hookimpl
def rescorer_functions() -> dict[str, str]:
    return inside(__name__, {"decode": "api:decode", "Decoder": "api:Decoder"})


@hookimpl
def rescorer_warm_ups() -> dict[str, str]:
    return inside(__name__, {"decode": "api:warm_up"})


@hookimpl
def rescorer_refusals() -> dict[str, list[bytes]]:
    return {
        "a Kaldi lattice. Give it to `rescorer decode`.": [
            rb"(?m)^(\d+[ \t]+){2}(\S+[ \t]+){1,2}[\d.e+-]+,[\d.e+-]+(,[\d_]*)?\s*\n\d",
            rb"\A\S+ (\0B)?\xd6\xfd\xb2\x7e",  # This is the magic number of OpenFst.
        ],
        "an HTK lattice. Give it to `rescorer decode`.": [rb"(?m)^(N|NODES)=\d+\s+(L|LINKS)=\d+"],
        "an array of numbers, such as CTC output. Give it to `rescorer decode`.": [
            rb"\A(\x93NUMPY|\s*(\[\s*){2,3}-?\d)",
            rb'(?s)\A(PK\x03\x04.{26}\S*\.npy|....\0{4}\{")',  # These are .npz and safetensors.
        ],
        "a CTM file, which has the times of one transcript's words. Have the recogniser write "
        "N-best lists, or give each system's transcripts as a file with a line for each "
        "utterance.": [rb"\A(;;.*\n)*(\S+ \S+( \d+\.\d+){2} \S+( [\d.]+)? ?\r?\n){2}"],
    }
