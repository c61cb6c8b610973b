"""A stand-in for the endpoints in tmdb.yaml. Every movie and person in it is invented.

python examples/movies/stand_in.py      serves until Ctrl-C, and prints its address
"""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

PEOPLE = {
    person_id: {"id": person_id, "name": name, "birthday": birthday, "place_of_birth": place}
    for person_id, name, birthday, place in [
        (701, "Ilse Varnhout", "1968-04-11", "Utrecht, Netherlands"),
        (702, "Tobiah Okonde", "1975-09-30", "Kisumu, Kenya"),
        (703, "Marisol Etxeberg", "1986-01-23", "Bilbao, Spain"),
        (704, "Corwin Ashgrave", "1979-07-02", "Hobart, Australia"),
        (705, "Yuna Halvorsk", "1993-12-15", "Tromsø, Norway"),
    ]
}
MOVIES = {
    row[0]: dict(
        zip(["id", "title", "release_date", "vote_average", "runtime", "overview"], row, strict=True)
    )
    for row in [
        (4101, "The Salt Orchard", "2014-03-07", 7.9, 112, "Two sisters farm land that the sea wants back."),
        (4102, "Night Tram to Velm", "2018-10-19", 8.4, 97, "A driver's last passenger will not get off."),
        (4103, "Paper Comets", "2020-06-12", 6.8, 104, "A village school builds a rocket."),
        (4104, "The Ninth Lighthouse Map", "2023-02-03", 7.2, 128, "A surveyor charts a coast that moves."),
    ]
}
DIRECTORS = {4101: 701, 4102: 702, 4103: 701, 4104: 702}
ROLES = [
    (4101, 703, "Agnes"),
    (4101, 705, "Runa"),
    (4102, 704, "The driver"),
    (4102, 703, "The passenger"),
    (4103, 705, "Miss Orlo"),
    (4104, 704, "Edmund Pike"),
]


def brief(record):
    return {
        key: record[key] for key in ("id", "name", "title", "release_date", "vote_average") if key in record
    }


def listing(records):
    results = [brief(record) for record in records]
    return {"page": 1, "results": results, "total_results": len(results)}


def search(table, key, query):
    wanted = query.casefold().split()
    return listing(row for row in table.values() if wanted and all(w in row[key].casefold() for w in wanted))


def answer(path, query):
    """The reply's body, or None if there is no such thing."""
    match [int(part) if part.isdecimal() else part for part in path.strip("/").split("/")]:
        case ["search", "movie"]:
            return search(MOVIES, "title", query)
        case ["search", "person"]:
            return search(PEOPLE, "name", query)
        case ["movie", "top_rated"]:
            return listing(sorted(MOVIES.values(), key=lambda movie: -movie["vote_average"]))
        case ["movie", movie]:
            return MOVIES.get(movie)
        case ["person", person]:
            return PEOPLE.get(person)
        case ["movie", movie, "credits"] if movie in MOVIES:
            cast = [brief(PEOPLE[p]) | {"character": role} for m, p, role in ROLES if m == movie]
            return {
                "id": movie,
                "cast": cast,
                "crew": [brief(PEOPLE[DIRECTORS[movie]]) | {"job": "Director"}],
            }
        case ["person", person, "movie_credits"] if person in PEOPLE:
            cast = [brief(MOVIES[m]) | {"character": role} for m, p, role in ROLES if p == person]
            crew = [brief(MOVIES[m]) | {"job": "Director"} for m, p in DIRECTORS.items() if p == person]
            return {"id": person, "cast": cast, "crew": crew}
    return None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        data = answer(address.path, parse_qs(address.query).get("query", [""])[0])
        self.send_response(200 if data else 404)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(data or {"status_message": "Nothing has this id."}).encode())

    def log_message(self, *args):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


if __name__ == "__main__":
    with serving() as base_url, suppress(KeyboardInterrupt):
        print(base_url, flush=True)
        threading.Event().wait()
