openapi: 3.1.0
info:
  title: The part of The Movie Database's API that the demo uses
  version: "3"
servers:
  - url: https://api.themoviedb.org/3
security:
  - token: []
paths:
  /search/movie:
    get:
      summary: Find a movie and its id by its title.
      parameters:
        - {name: query, in: query, required: true, description: The title., schema: {type: string}}
      responses: &json
        "200": {description: A JSON object.}
  /search/person:
    get:
      summary: Find a person and their id by their name.
      parameters:
        - {name: query, in: query, required: true, description: The name., schema: {type: string}}
      responses: *json
  /movie/top_rated:
    get:
      operationId: listTopRatedMovies
      summary: List the best rated movies, best first.
      responses: *json
  /movie/{movie_id}:
    get:
      operationId: getMovieDetails
      summary: Get a movie's plot, runtime, release date and rating.
      parameters: [$ref: "#/components/parameters/movie"]
      responses: *json
  /movie/{movie_id}/credits:
    get:
      summary: Get who acted in a movie and who directed it.
      parameters: [$ref: "#/components/parameters/movie"]
      responses: *json
  /person/{person_id}:
    get:
      operationId: getPersonDetails
      summary: Get when and where a person was born.
      parameters: [$ref: "#/components/parameters/person"]
      responses: *json
  /person/{person_id}/movie_credits:
    get:
      operationId: listMoviesOfPerson
      summary: List the movies that a person acted in or directed.
      parameters: [$ref: "#/components/parameters/person"]
      responses: *json
components:
  parameters:
    movie: {name: movie_id, in: path, required: true, schema: {type: integer}}
    person: {name: person_id, in: path, required: true, schema: {type: integer}}
  securitySchemes:
    token: {type: http, scheme: bearer}
