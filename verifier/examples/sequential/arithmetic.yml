format_version: '2.0'
input_files: arithmetic.c
properties:
  - property_file: unreach-call.prp
    expected_verdict: true
