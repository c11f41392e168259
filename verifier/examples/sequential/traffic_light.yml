format_version: '2.0'
input_files: traffic_light.c
properties:
  - property_file: unreach-call.prp
    expected_verdict: true
