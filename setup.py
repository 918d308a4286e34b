"""Compiles the kernels. All else about the package is in pyproject.toml."""

import os
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

KERNELS = Path("spacy_cape/_kernels")
CHECKED = bool(os.environ.get("SPACY_CAPE_CHECKED"))  # with bounds checks and AddressSanitizer
SANITIZER = ["-fsanitize=address"] if CHECKED else []
# The last two let loops vectorise, and change no result. simd.h picks instructions at run time.
FLAGS = ["-O1", "-g"] if CHECKED else ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math"]


def has_compiler():
    if sys.platform == "win32":  # setuptools finds MSVC, or says where to get it.
        return True
    command = os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc"
    try:  # Without Xcode's tools, macOS has a clang that only offers to install them.
        subprocess.run([shlex.split(command)[0], "--version"], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return False
    return True


class BuildKernels(build_ext):
    def build_extensions(self):
        if not any(Path(folder, "Python.h").is_file() for folder in self.include_dirs):
            version = sysconfig.get_python_version()
            sys.exit(
                "spacy-cape compiles its kernels, and this Python has no Python.h. Install the "
                f"package python{version}-dev (Debian, Ubuntu) or python{version}-devel (Fedora, "
                "RHEL), and try again."
            )
        if not has_compiler():
            zig = [sys.executable, "-m", "ziglang", "cc", "-mcpu=baseline", "-fPIC", "-DNDEBUG"]
            # macOS would not otherwise leave Python's own symbols to be found at run time.
            late = ["-undefined", "dynamic_lookup"] if sys.platform == "darwin" else []
            self.compiler.set_executables(compiler_so=zig, linker_so=[*zig, "-shared", "-s", *late])
        if self.compiler.compiler_type != "msvc":
            for extension in self.extensions:
                extension.extra_compile_args = FLAGS + SANITIZER
                extension.extra_link_args = SANITIZER
        super().build_extensions()

    def run(self):
        super().run()
        # In a clone, Python finds the sources before the installed package, so they need these too.
        self.copy_extensions_to_source()


modules = Extension(
    "*",
    [f"{KERNELS}/*.pyx"],
    include_dirs=[str(KERNELS)],
    depends=list(map(str, KERNELS.glob("*.h"))),
)
directives = {
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "cpow": True,
    "auto_pickle": False,
}
setup(
    ext_modules=cythonize(
        modules, build_dir="build/checked" if CHECKED else "build", compiler_directives=directives
    ),
    cmdclass={"build_ext": BuildKernels},
    setup_requires=[] if has_compiler() else ["ziglang>=0.17"],
    options={"build_ext": {"parallel": os.cpu_count()}},
)
