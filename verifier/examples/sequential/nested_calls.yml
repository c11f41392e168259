format_version: '2.0'
input_files: nested_calls.c
properties:
  - property_file: unreach-call.prp
    expected_verdict: true
