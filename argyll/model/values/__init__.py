"""Users' JSON values, instants and content hashes.

A value enters by `json.parse`, which refuses what is malformed or too deep. From then on it is plain Python
data that nobody changes. A decimal with more digits than a float holds keeps its text, so write values with
`json.dumps` from here, and never with the standard library's.
"""
