site_name: cuda-python manual
copyright: An independent project, not NVIDIA's. Apache-2.0.
site_dir: build/site
use_directory_urls: false # The site then works from a folder, without a server.
hooks: [ci/docs/hooks.py] # They make the navigation from docs/index.md.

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
