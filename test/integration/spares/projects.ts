/** A build back end that needs nothing from an index. Its editable wheel names the sources by their absolute path. */
const BACKEND = `import os, zipfile

def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    info = "app-1.dist-info/"
    files = {
        "app.pth": os.path.abspath("python") + "\\n",
        info + "METADATA": "Metadata-Version: 2.1\\nName: app\\nVersion: 1\\n",
        info + "WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n",
        info + "entry_points.txt": "[console_scripts]\\napp = app:main\\n",
    }
    files[info + "RECORD"] = "".join(name + ",,\\n" for name in [*files, info + "RECORD"])
    with zipfile.ZipFile(os.path.join(wheel_directory, "app-1-py3-none-any.whl"), "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return "app-1-py3-none-any.whl"
`;

const greeter = (name: string) => ({
  [`vendor/${name}/package/package.json`]: JSON.stringify({
    name,
    version: '1.0.0',
    bin: { [name]: 'cli.js' },
  }),
  [`vendor/${name}/package/cli.js`]: `#!/usr/bin/env node\nconsole.log('${name}');\n`,
});
const manifest = JSON.stringify({ name: 'app', dependencies: { greet: 'file:../vendor/greet.tgz' } });

/** One repository with a project for each tool. Run `PACK` in it before it is committed. */
export const PROJECTS = {
  '.gitignore': 'node_modules/\n.venv/\nbuild/\ntarget/\n__pycache__/\n',
  ...greeter('greet'),
  ...greeter('extra'),
  'with-npm/package.json': manifest,
  'with-pnpm/package.json': manifest,
  '.husky/commit-msg': 'echo "Checked-by: husky" >> "$1"\n',
  'pyproject.toml': '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
  'backend.py': BACKEND,
  'python/app.py': 'def main():\n    print("base")\n',
  'CMakeLists.txt': 'cmake_minimum_required(VERSION 3.16)\nproject(app C)\nadd_executable(app main.c)\n',
  'main.c': '#include <stdio.h>\nint main(void) { puts("base"); }\n',
  'Cargo.toml': '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n',
  'src/main.rs': 'fn main() { println!("base {}", env!("CARGO_MANIFEST_DIR")); }\n',
};
export const PACK = 'for name in greet extra; do tar -czf vendor/$name.tgz -C vendor/$name package; done';

export const SETUP = `set -e
(cd with-npm; npm install --offline --no-audit --no-fund)
(cd with-pnpm; pnpm install --offline)
husky
test -d .venv || { uv venv -q --offline --python /usr/bin/python3; uv pip install -q --offline -e .; }
cmake -S . -B build; cmake --build build
cargo build --offline`;
