"""Questions about movies, answered through a REST API.

python examples/movies/demo.py [MODEL [QUESTION...]]

With an API read access token in TMDB_TOKEN, it asks The Movie Database. Without one, it asks a local
stand-in whose movies and people are invented.
"""

import os
import sys
from contextlib import ExitStack
from pathlib import Path

from stand_in import serving

from botplan import Agent, openapi_tools

SPEC = Path(__file__).with_name("tmdb.yaml")

with ExitStack() as stack:
    if os.environ.get("TMDB_TOKEN"):
        print("This product uses the TMDB API but is not endorsed or certified by TMDB.")
        tools, title = openapi_tools(SPEC, token_env="TMDB_TOKEN"), "Spirited Away"
    else:
        print("TMDB_TOKEN is not set, so a local stand-in answers from an invented catalogue.")
        tools, title = openapi_tools(SPEC, base_url=stack.enter_context(serving())), "The Salt Orchard"

    agent = Agent(model=sys.argv[1] if len(sys.argv) > 1 else None, tools=tools)
    for question in sys.argv[2:] or [f"Who directed the movie {title}?", f"How long is the movie {title}?"]:
        print(f"\n> {question}")
        result = agent.run(question)
        for step in result.steps:
            print(f"  {step.tool} {step.arguments}")
        print(f"{result.status}: {result.text}")
