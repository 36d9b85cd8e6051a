site_name: cuda-python manual
copyright: An independent project, not NVIDIA's. Apache-2.0.
site_dir: build/site
use_directory_urls: false # The site then works from a folder, without a server.
hooks: [ci/docs/hooks.py]

theme:
  name: material
  font: false # The theme's fonts come from another host.
  features: [navigation.sections, content.code.copy]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey, accent: blue}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey, accent: blue}
extra_css: [style.css]

markdown_extensions:
  - attr_list
  - def_list
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

# The hooks add the API reference.
nav:
  - Start:
      - Overview: index.md
      - install.md
      - tutorial.md
      - examples.md
      - emulator.md
      - migrating.md
      - safety.md
      - performance.md
      - troubleshooting.md
      - libraries.md
  - cuda.core:
      - Compiling: compiling.md
      - kernel-arguments.md
      - Streams: streams.md
      - arrays.md
      - memory.md
      - Sharing arrays: interchange.md
      - graphs.md
      - Textures: textures.md
      - green-contexts.md
      - system.md
  - cuda.bindings:
      - Modules and arguments: bindings.md
      - Linkers, NVML and cuFile: raising-modules.md
  - Contributing:
      - architecture.md
      - toolkits.md
      - annotations.md
      - release.md
