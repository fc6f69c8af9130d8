-- What each standing forecast rests on, apart from the markets' news. While this holds, small moves are not published.
CREATE TABLE forecast_bases (
    series VARCHAR NOT NULL,
    basis VARCHAR NOT NULL  -- a hash of the prices, the series' inputs, the trainings and the settings
);
