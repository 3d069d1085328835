- id: uclaont
  name: uclaont
  description: Verifies UML models, and the class diagrams in text and documents.
  language: rust
  entry: uclaont check --skip-other-files
  files: (?i)(\.(uml|xmi|xml|ecore|cmof|emx|mdzip|mdxml|mdj|zargo|qeax?|refontouml|puml|plantuml|pu|wsd|iuml|mmd|mermaid|use|ocl|md|markdown|mdx|qmd|adoc|asciidoc|rst|org)|(^|/)uclaont\.toml)$
  require_serial: true
